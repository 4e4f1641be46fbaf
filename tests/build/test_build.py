"""The rules that the build enforces. ctest runs these, and names its folder in SANDY_BUILD."""
import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["SANDY_BUILD"])


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120, **options)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def choose_llhttp(folder, library, sources):
    """Configures a project that has only cmake/llhttp.cmake, with an installed library and sources of these versions."""
    write(folder, {"CMakeLists.txt": f"""
        cmake_minimum_required(VERSION 3.18)
        project(choice NONE)
        find_package(PkgConfig REQUIRED)
        include({SOURCE}/cmake/llhttp.cmake)
        set(CMAKE_C_CREATE_STATIC_LIBRARY true)
        set_target_properties(llhttp PROPERTIES LINKER_LANGUAGE C)
        get_target_property(type llhttp TYPE)
        message("chosen: ${{type}}")"""})
    if library:
        write(folder, {"pc/libllhttp.pc": f"Name: llhttp\nDescription: a stand-in\nVersion: {library}\n"})
    if sources:
        header = "".join(f"#define LLHTTP_VERSION_{part} {number}\n" for part, number in zip(("MAJOR", "MINOR", "PATCH"), sources.split(".")))
        write(folder / "build/llhttp", {"include/llhttp.h": header, "src/llhttp.c": "", "src/api.c": "", "src/http.c": ""})
    return run("cmake", "-G", "Ninja", "-S", folder, "-B", folder / "out", env={"PATH": os.environ["PATH"], "PKG_CONFIG_LIBDIR": folder / "pc"})


@pytest.mark.parametrize("library, sources, chosen", [
    ("9.2.1", None, "INTERFACE"), ("10.0.0", "9.2.1", "INTERFACE"), ("9.1.3", "9.2.1", "STATIC"), (None, "9.10.0", "STATIC"),
])
def test_a_safe_llhttp_is_taken(tmp_path, library, sources, chosen):
    result = choose_llhttp(tmp_path, library, sources)
    assert result.returncode == 0 and f"chosen: {chosen}" in result.stdout, result.stdout


@pytest.mark.parametrize("library, sources", [("9.2.0", None), (None, "8.1.0"), ("9.1.3", "9.2.0"), (None, None)])
def test_an_old_llhttp_is_refused(tmp_path, library, sources):
    result = choose_llhttp(tmp_path, library, sources)
    assert result.returncode != 0
    for part in ("9.2.1 or later", f"library: {library or 'none'}", f"llhttp: {sources or 'none'}", "scripts/dependencies"):
        assert part in result.stdout


def test_a_library_that_was_replaced_is_looked_at_again(tmp_path):
    assert choose_llhttp(tmp_path, "9.2.1", None).returncode == 0
    assert "library: 9.1.3" in choose_llhttp(tmp_path, "9.1.3", None).stdout


def test_distributions_get_shared_libraries(tmp_path):
    """Homebrew and Nix run CMake without options of this project."""
    result = run("cmake", "-G", "Ninja", "-S", SOURCE, "-B", tmp_path, "-DCMAKE_BUILD_TYPE=Debug")
    assert result.returncode == 0, result.stdout
    link = run("ninja", "-C", tmp_path, "-t", "commands", "sandy-net").stdout.splitlines()[-1]
    assert not [name for name in ("ssl", "crypto", "uv", "jansson", "idn2", "nghttp2") if f"/lib{name}.so" not in link]


def compiles_in(folder, header):
    """Whether the header is found with the options of the folder's first source."""
    entry = next(entry for entry in json.loads((BUILD / "compile_commands.json").read_text())
                 if Path(entry["file"]).resolve().parent == SOURCE / folder)
    words = shlex.split(entry["command"])
    return run(*words[:words.index("-o")], "-E", "-xc", "-", input=f'#include "{header}"\n', cwd=entry["directory"]).returncode == 0


@pytest.mark.parametrize("folder, header", [
    ("base", "conf/config.h"), ("conf", "audit/event.h"), ("ca", "proxy/proxy.h"), ("proxy", "files/view.h"),
    ("files", "jail/plan.h"), ("jail", "supervisor/run.h"), ("review", "supervisor/run.h"), ("supervisor", "cli/commands.h"),
])
def test_a_folder_sees_no_header_above_it(folder, header):
    assert compiles_in(folder, "base/text.h") and compiles_in("cli", header)
    assert not compiles_in(folder, header)


@pytest.mark.parametrize("name, included, complaint", [
    ("low/one.c", "low/one.h", None), ("high/top.h", "low/one.h", None),
    ("low/one.c", "low/two.h", "low/two"), ("low/one.h", "two.h", "low/two"), ("low/one.c", "high/top.h", "modules include"),
    ("low/other.c", "high/top.h", "folders include"), ("low/other.c", "../high/top.h", "top of the tree"),
])
def test_include_cycles_are_found(tmp_path, name, included, complaint):
    write(tmp_path, {"low/two.c": '#include "low/one.h"\n', "high/top.c": '#include "low/two.h"\n', name: f'#include "{included}"\n'})
    result = run(SOURCE / "scripts/check-includes", "low", "high", cwd=tmp_path)
    assert (result.returncode == 1 and complaint in result.stdout) if complaint else result.returncode == 0, result.stdout

"""Registries with one package, `greeter`, as files for the web server. Each function returns the URL."""
import base64
import hashlib
import zipfile


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)


def write_zip(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def go_proxy(web):
    module = "pkg.test/greeter"
    for version in ("v1.0.0", "v1.1.0"):
        folder = web.files / "go" / module / "@v"
        manifest = f"module {module}\n\ngo 1.19\n"
        write(folder / f"{version}.mod", manifest)
        write(folder / f"{version}.info", f'{{"Version": "{version}"}}')
        write_zip(folder / f"{version}.zip", {f"{module}@{version}/go.mod": manifest, f"{module}@{version}/a/a.go": "package a\n"})
    return "https://go.pkg.test/go"


def python_index(web):
    wheel = "greeter-1.0-py3-none-any.whl"
    files = {"greeter.py": "print('greetings')\n",
             "greeter-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeter\nVersion: 1.0\n",
             "greeter-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}
    record = "".join(f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip('=')},{len(text)}\n"
                     for name, text in files.items())
    write_zip(web.files / "simple/greeter" / wheel, {**files, "greeter-1.0.dist-info/RECORD": record})
    write(web.files / "simple/greeter/index.html", f'<a href="{wheel}">{wheel}</a>')
    return "https://python.pkg.test/simple"


def maven_repository(web):
    """A parent POM, since Maven needs no plug-in to fetch one. Over HTTP, since Java has its own CAs."""
    pom = ("<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>greeter</artifactId>"
           "<version>1</version><packaging>pom</packaging></project>")
    write(web.files / "maven/test/greeter/1/greeter-1.pom", pom)
    write(web.files / "maven/test/greeter/1/greeter-1.pom.sha1", hashlib.sha1(pom.encode()).hexdigest())
    return "http://maven.pkg.test/maven"

// `npm pack` runs this. It compiles the library into dist/, and adds the program if there is one.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";

const compiler = "node_modules/typescript/bin/tsc";
if (!existsSync(compiler)) {
  console.error("sandy-net: the compiler is missing. Run `npm install` in this directory first.");
  process.exit(1);
}
rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, [compiler, "--project", "tsconfig.build.json"], { stdio: ["ignore", 2, 2] });
if (existsSync("../../LICENSE")) copyFileSync("../../LICENSE", "dist/LICENSE");

const named = process.env.SANDY_NET_BIN;
const program = named || "../../build/sandy-net";
if (named || existsSync(program)) {
  // Running it shows that it is for this system, and not left over from a cross build.
  const version = execFileSync(program, ["--version"], { encoding: "utf8" }).trim();
  const folder = `dist/${process.platform}-${process.arch}`;
  mkdirSync(folder);
  copyFileSync(program, `${folder}/sandy-net`);
  chmodSync(`${folder}/sandy-net`, 0o755);
  console.error(`sandy-net: the package carries ${program} (${version})`);
} else {
  console.error("sandy-net: the package carries no program, and will use the one on PATH. To include one, run scripts/try first.");
}

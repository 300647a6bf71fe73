// usage: node build.mjs FOLDER    Bundles src/ into FOLDER/app.js and app.css, with the packages in FOLDER/node_modules.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { argv } from "node:process";
import { fileURLToPath, URL } from "node:url";

const folder = resolve(argv[2]);
const esbuild = createRequire(join(folder, "package.json"))("esbuild");

const { metafile } = await esbuild.build({
  entryPoints: { app: fileURLToPath(new URL("src/main.tsx", import.meta.url)) },
  outdir: folder,
  nodePaths: [join(folder, "node_modules")],
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/node_modules\/([^/]+)/)?.[1] ?? []),
);
const notices = [...packages]
  .sort()
  .map((name) => `${name}\n\n${readFileSync(join(folder, "node_modules", name, "LICENSE"), "utf8")}`)
  .join("\n\n");
writeFileSync(join(folder, "console-licenses.txt"), notices);
appendFileSync(join(folder, "app.js"), `/*! This file includes:\n\n${notices}*/\n`);

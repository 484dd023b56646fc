// Bundles the command and the library into dist/, with their types and the licences of what they include.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';
import { compileAhead } from './compile-ahead.mjs';

const { version, dependencies = {} } = JSON.parse(readFileSync('package.json', 'utf8'));

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.20',
  // The CommonJS build of jsonc-parser hides its requires from a bundler.
  mainFields: ['module', 'main'],
  // yaml's build for Node is CommonJS, which cannot be shaken, and reads two debugging variables that print to stdout.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  external: Object.keys(dependencies),
  define: { BRIEFED_VERSION: JSON.stringify(version) },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  metafile: true,
  logLevel: 'warning',
};

const script = { ...common, format: 'cjs', supported: { 'dynamic-import': false } };

/** What Claude Code runs. `briefed init` copies dist/hooks out of the package, so each must stand alone. */
const HOOKS = Object.fromEntries([
  ...['record', 'capture', 'model'].map((name) => [name, `src/hooks/${name}.ts`]),
  ['sync', 'src/server/sender/detached.ts'],
  // These run on every tool call, so they start from bytecode.
  ...['keep', 'gate'].flatMap((name) => [
    [name, 'src/hooks/launch.ts'],
    [`${name}-main`, `src/hooks/${name}.ts`],
  ]),
]);

/** The entry point of each command's bundle, by its name. */
const commands = {};

/** Gives each module that a command's declaration imports on demand a bundle of its own, which src/cli/start.ts runs. */
const commandsApart = {
  name: 'commands-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /\/commands\// }, ({ path, kind, resolveDir }) => {
      if (kind !== 'dynamic-import') return undefined;
      const name = `command-${basename(path, '.js')}`;
      commands[name] = join(resolveDir, path.replace(/js$/, 'ts'));
      return { path: `./${name}.cjs`, external: true };
    });
  },
};

function licences(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return [...folders].sort().map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    const { name, license, author } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const text = file ? readFileSync(join(folder, file), 'utf8').trim() : `${license}, by ${author.name ?? author}`;
    return `# ${name}\n\n${text}\n`;
  });
}

/** esbuild escapes strings but not patterns, and one wide character doubles the source that each start decodes. */
function escapeNonAscii(path) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(path, readFileSync(path, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
}

rmSync('dist', { recursive: true, force: true });
const main = await build({
  ...script,
  entryPoints: ['src/cli/main.ts'],
  outfile: 'dist/main.cjs',
  plugins: [commandsApart],
});
const results = await Promise.all([
  main,
  // CommonJS starts about 10 ms sooner than a module.
  build({
    ...script,
    entryPoints: ['src/cli/start.ts'],
    outfile: 'dist/cli.cjs',
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({ ...script, entryPoints: commands, outdir: 'dist', outExtension: { '.js': '.cjs' } }),
  // Short names make less to read and less bytecode, on every tool call.
  build({
    ...script,
    minifyIdentifiers: true,
    entryPoints: HOOKS,
    outdir: 'dist/hooks',
    outExtension: { '.js': '.cjs' },
  }),
  build({
    ...{ bundle: true, format: 'esm', minify: true, metafile: true, logLevel: 'warning', target: 'es2023' },
    entryPoints: ['web/app.tsx', 'web/index.html', 'web/icon.svg'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'dist/web',
  }),
  build({ ...common, entryPoints: ['src/index.ts'], outfile: 'dist/index.js', format: 'esm' }),
]);
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], { stdio: 'inherit' });
for (const path of results.flatMap(({ metafile }) => Object.keys(metafile.outputs)))
  if (path.endsWith('.cjs')) escapeNonAscii(path);
compileAhead();
// Written last: scripts/ready.mjs takes its time for that of a finished build.
writeFileSync('dist/THIRD-PARTY-LICENSES.md', licences(results).join('\n'));

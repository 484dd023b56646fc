// Builds the command, the hooks, the dashboard and the library into dist/.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { BUILD_ID_FILE, buildId } from './build/build-id.mjs';
import { buildCommand } from './build/command.mjs';
import { buildDeclarations } from './build/declarations.mjs';
import { buildHooks } from './build/hooks.mjs';
import { buildLibraries, withoutP12Reader } from './build/libraries.mjs';
import { licences } from './build/licences.mjs';
import { buildManagedMod } from './build/managed-mod.mjs';
import { bundle } from './build/options.mjs';

function buildDashboard() {
  return build({
    bundle: true,
    format: 'esm',
    minify: true,
    metafile: true,
    logLevel: 'warning',
    target: 'es2023',
    entryPoints: ['web/app.tsx', 'web/index.html', 'web/icon.svg'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'dist/web',
  });
}

/** V8 stores a source with any wide character in two bytes a character. esbuild escapes strings, but not patterns. */
function escapeNonAscii(path) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(path, readFileSync(path, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
}

const id = buildId();
rmSync('dist', { recursive: true, force: true });
const results = await Promise.all([
  ...buildCommand(),
  ...buildHooks(),
  ...buildLibraries(),
  buildDashboard(),
  build({
    ...bundle,
    plugins: [withoutP12Reader],
    entryPoints: ['src/index.ts'],
    outfile: 'dist/index.js',
    format: 'esm',
  }),
]);
buildManagedMod();
buildDeclarations();
for (const path of results.flatMap(({ metafile }) => Object.keys(metafile.outputs)))
  if (path.endsWith('.cjs')) escapeNonAscii(path);
writeFileSync('dist/THIRD-PARTY-LICENSES.md', licences(results).join('\n'));
// This is written last, so a build that fails or is interrupted does not count as current.
writeFileSync(BUILD_ID_FILE, id);

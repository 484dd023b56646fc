import { hash } from 'node:crypto';
import { mkdirSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const RULES = 60;
const LAUNCH_FILES = 20;
const LOADS_PER_SESSION = 100;
const START = Date.parse('2025-01-01T09:00:00Z');
const YEAR = 365 * 86_400_000;

const SOURCES = `
  export { openLedger } from './src/observe/ledger/ledger.ts';
  export { formatManifest } from './src/prove/approval/format.ts';
  export { manifestItem } from './src/observe/sessions/manifest-item.ts';
  export { findAllTranscripts } from './src/observe/sessions/transcripts/find.ts';
  export { createContextExtractor } from './src/observe/sessions/transcripts/context/extract.ts';
  export { readTranscript } from './src/observe/sessions/transcripts/read.ts';
  export { Transcript, uuidOf } from './test/support/transcript.ts';`;

/** Bundles the parts that the package does not export, and gives the file's URL. */
export async function bundleInternals(scratch, sources = SOURCES) {
  const root = fileURLToPath(new URL('..', import.meta.url));
  const outfile = join(scratch, 'internals.cjs');
  // The bundle needs the database driver.
  symlinkSync(join(root, 'node_modules'), join(scratch, 'node_modules'), 'junction');
  await build({
    stdin: { contents: sources, resolveDir: root },
    ...{ outfile, bundle: true, platform: 'node', format: 'cjs', mainFields: ['module', 'main'] },
    define: { BRIEFED_BUILD: '"bench"' },
    ...{ external: ['libsql', 'pg'], supported: { 'dynamic-import': false } },
  });
  return pathToFileURL(outfile).href;
}

export function writeAll(files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
    utimesSync(path, new Date(START - YEAR), new Date(START - YEAR));
  }
}

const prose = (name) =>
  `# ${name}\n\n${`- In ${name}, keep each handler short and return a typed error.\n`.repeat(15)}`.trim();
const ruleName = (area) => `.claude/rules/area-${area}.md`;
const sourceName = (area, file) => `src/area-${area}/file-${file % 20}.ts`;
const LAUNCH = Object.fromEntries(
  Array.from({ length: LAUNCH_FILES }, (_, n) => (n ? `.claude/rules/always-${n}.md` : 'CLAUDE.md')).map((name) => [
    name,
    prose(name),
  ]),
);
const CODE = '    12\texport function total(lines: Line[]): number { return sum(lines, "amount"); }\n';

/** 20 launch files, and 60 scoped rules with 20 source files each. */
export function observedProject(cwd) {
  const files = { '.git/HEAD': 'ref: refs/heads/main\n', ...LAUNCH };
  for (let area = 0; area < RULES; area++) {
    files[ruleName(area)] = `---\npaths: src/area-${area}/**\n---\n${prose(ruleName(area))}\n`;
    for (let file = 0; file < 20; file++) files[sourceName(area, file)] = '';
  }
  writeAll(Object.fromEntries(Object.entries(files).map(([name, text]) => [join(cwd, name), text])));
  return cwd;
}

/** Each prompt reads three files of 2 to 16 KB, runs two commands and edits a file. Every tenth compacts. */
export function workedSession({ Transcript, uuidOf }, cwd, index, prompts) {
  const session = new Transcript({ cwd, id: uuidOf(`session ${index}`), start: START + index * 7_200_000 });
  for (let prompt = 0; prompt < prompts; prompt++) {
    const [area, file] = [(index + prompt) % RULES, index * 7 + prompt];
    session.prompt();
    if (prompt > 0 && prompt % 10 === 0) session.compact();
    if (prompt % 10 === 0) session.launch(LAUNCH);
    session.read(sourceName(area, file), CODE.repeat(25));
    session.lazy(ruleName(area), prose(ruleName(area)), [`src/area-${area}`]);
    session.read(sourceName(area, file + 1), CODE.repeat(75)).read(sourceName(area, file + 2), CODE.repeat(200));
    session.call('Bash', { command: `grep -rn total${file} src | head -40` }, CODE.repeat(30));
    session.edit(sourceName(area, file));
    session.call('Bash', { command: `npm test -- area-${area} 2>&1 | tail -30` }, ' ✓ adds the lines up\n'.repeat(30));
    session.answer([{ type: 'text', text: 'The total now includes the tax. '.repeat(20) }]);
  }
  return session;
}

/** The observations of a session with 100 loads: three launches, two compactions, 40 rules and ten edits. */
function itemsOf(session, { cwd, project }, index, sessions) {
  const items = [];
  const start = START + Math.floor((index / sessions) * YEAR);
  const at = () => new Date(start + items.length * 1000).toISOString();
  const add = (fields, texts) => {
    const offset = items.length;
    const observation = { session, at: at(), offset, extractor: 1, uuid: `r${offset}`, ...fields };
    items.push({ id: `${session}::r${offset}:1`, observation, texts });
  };
  const send = (kind, names) => {
    const files = names.map((name) => ({
      path: join(cwd, name),
      scope: 'Project',
      sha256: hash('sha256', prose(name)),
    }));
    add({ kind, files }, Object.fromEntries(files.map(({ sha256 }, n) => [sha256, prose(names[n])])));
  };
  const request = (call) => {
    const usage = { input: 10, cacheWrite: 900, cacheRead: 40_000, output: 200 };
    add({ kind: 'request', message: `m${items.length}`, model: 'claude-opus-5-6', usage, calls: [call] });
  };

  const place = { kind: 'place', session, at: at(), project, root: cwd, cwd, home: join(cwd, '..', 'home') };
  items.push({ id: `${session}:place`, observation: place });
  for (let prompt = 0; prompt < 10; prompt++) {
    add({ kind: 'prompt', promptId: `${session}-${prompt}`, client: '2.1.358' });
    if (prompt > 0 && prompt % 4 === 0) add({ kind: 'compaction', trigger: 'auto', preserved: [] });
    if (prompt % 4 === 0) send('launch', Object.keys(LAUNCH));
    const areas = [0, 1, 2, 3].map((n) => (index + prompt * 4 + n) % RULES);
    request({ id: `read${prompt}`, tool: 'Bash', reads: areas.map((area) => join(cwd, sourceName(area, index))) });
    for (const area of areas) send('lazy', [ruleName(area)]);
    request({ id: `edit${prompt}`, tool: 'Edit', changes: [join(cwd, sourceName(areas[0], index))] });
  }
  return items;
}

/** The project in `cwd` comes first. */
export function projectNames(cwd, count) {
  return Array.from({ length: count }, (_, n) => (n ? `example.com/fleet/app-${n}` : join(cwd, '.git')));
}

/**
 * A year of sessions, whose transcripts Claude Code has cleaned up. They go round the projects.
 * Gives the seconds that it took to work them out.
 */
export async function fillLedger({ openLedger, uuidOf }, data, cwd, loads, projects = projectNames(cwd, 1)) {
  const sessions = loads / LOADS_PER_SESSION;
  // Each project has its own folder, because names that were recorded in one checkout count as one project.
  const places = projects.map((project, index) => ({ cwd: index === 0 ? cwd : `${cwd}-${index}`, project }));
  const placeOf = (index) => places[index % places.length];
  const ledger = await openLedger({ data });
  for (let first = 0; first < sessions; first += 100) {
    const indexes = Array.from({ length: 100 }, (_, n) => first + n);
    const items = indexes.flatMap((index) => itemsOf(uuidOf(`session ${index}`), placeOf(index), index, sessions));
    await ledger.append(items, { via: 'transcript' });
    // The driver frees memory only between turns of the event loop.
    await new Promise(setImmediate);
  }
  const start = performance.now();
  await ledger.refresh();
  await ledger.close();
  return (performance.now() - start) / 1000;
}

/** Gives each project a manifest that lists no file, so that every load is a violation. */
export async function approveNothing({ openLedger, formatManifest, manifestItem }, data, projects) {
  const items = projects.map((project) => {
    const text = formatManifest({
      briefed: 1,
      scope: 'project',
      project: isAbsolute(project) ? 'local' : project,
      files: [],
    });
    return manifestItem({ scope: 'project', project, text }, [], new Date(START).toISOString());
  });
  const ledger = await openLedger({ data });
  await ledger.append(items, { via: 'audit' });
  await ledger.close();
}

// Times real sessions of Claude Code in the sandbox, against an API that answers at once, with and without briefed.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { VERSION } from '../conformance/rig/observation.mjs';
import { product } from '../conformance/rig/product.mjs';
import { claudeCode, inSandbox, layOut } from '../conformance/rig/sandbox.mjs';
import { confirm, median, report } from './measure.mjs';

const RUNS = 5;
const AREAS = 5;
const UNAPPROVED = 'UNAPPROVED-TEXT';
const BANS = [
  { push: 'main', reason: 'Open a pull request.' },
  { path: 'vendor/**', reason: 'It is generated.' },
];
const DRIVE_SCRIPT = fileURLToPath(new URL('../conformance/rig/drive.mjs', import.meta.url));
const { mounts, command } = product(fileURLToPath(new URL('..', import.meta.url)));

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const advice = (name) =>
  times(8, (line) => `- In ${name}, step ${line} must be checked before it is merged.\n`).join('');
const sourcePath = (round) => `/repo/src/area${round % AREAS}/file${round}.ts`;

/** 100 calls: in each of 25 rounds, a file is read and edited, a new one is written, and a command runs. */
const CALLS = times(25, (round) => [
  { tool: 'Read', input: { file_path: sourcePath(round) } },
  { tool: 'Edit', input: { file_path: sourcePath(round), old_string: 'old', new_string: 'new' } },
  { tool: 'Write', input: { file_path: sourcePath(round).replace('.ts', '.test.ts'), content: 'test();\n' } },
  { tool: 'Bash', input: { command: round % 2 ? 'git status --short' : 'ls src | head -3' } },
]).flat();

function projectFiles(launchRules) {
  return Object.fromEntries([
    // ssh-keygen does not start for a user who has no name.
    ['/etc/passwd', `dev:x:${process.getuid()}:0::/home/dev:/bin/sh\n`],
    ['/repo/CLAUDE.md', advice('this project')],
    ['/repo/.claude/briefed.json', { json: { forbid: BANS } }],
    ...times(launchRules, (rule) => [`/repo/.claude/rules/always-${rule}.md`, advice(`topic ${rule}`)]),
    ...times(AREAS, (area) => [
      `/repo/.claude/rules/area${area}.md`,
      `---\npaths: src/area${area}/**\n---\n${advice(`area ${area}`)}`,
    ]),
    ...times(25, (round) => [sourcePath(round), 'export const value = "old";\n']),
  ]);
}

function shell(dir, script) {
  const { status, stdout, stderr } = inSandbox(dir, {}, ['sh', '-ec', script], mounts);
  if (status !== 0) throw new Error(`${script} failed: ${stdout}${stderr}`);
}

/** Lays the project out, with an unapproved line in CLAUDE.md, which shows whether the mod ran. */
export function prepare(launchRules, hasBriefed) {
  const dir = layOut({ files: projectFiles(launchRules) });
  const briefed = command.join(' ');
  shell(dir, 'git init -q -b main; git add -A; git commit -qm First');
  if (hasBriefed) {
    shell(dir, `ssh-keygen -q -t ed25519 -N '' -f ~/key; ${briefed} trust ~/key.pub`);
    shell(dir, `${briefed} approve --yes --key ~/key; ${briefed} init --user --keep --gate enforce`);
  }
  shell(dir, `echo ${UNAPPROVED} >> CLAUDE.md; git add -A; git commit -qm Second`);
  writeFileSync(join(dir, 'out/case.json'), JSON.stringify({ timed: true, steps: [{ tools: CALLS }] }));
  return { dir, hasBriefed };
}

/** Returns the milliseconds from Claude Code's start to its exit. */
export function timeSession({ dir, hasBriefed }) {
  shell(dir, 'git checkout -q src; git clean -qf src');
  const rig = { ...mounts, '/rig/claude': claudeCode(VERSION), '/rig/drive.mjs': DRIVE_SCRIPT };
  const { status, stderr } = inSandbox(dir, {}, ['/rig/node', '/rig/drive.mjs'], rig);
  if (status !== 0) throw new Error(`The session failed: ${stderr}`);
  const { ms, requests } = JSON.parse(readFileSync(join(dir, 'out/raw.json'), 'utf8'));
  const { messages } = requests.findLast(({ body }) => body.tools?.length).body;
  const results = messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result');
  confirm('calls that succeeded', results.filter(({ is_error }) => !is_error).length, CALLS.length);
  confirm('the unapproved text was sent', JSON.stringify(messages).includes(UNAPPROVED), !hasBriefed);
  return ms;
}

function compare(name, launchRules) {
  const projects = [prepare(launchRules, false), prepare(launchRules, true)];
  try {
    // The first pair fills the disk's cache and briefed's.
    const [, ...pairs] = times(RUNS + 1, () => projects.map(timeSession));
    const [bare, own] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
    report(name, own / bare, 'x bare', 1.5, `${own.toFixed(0)} ms against ${bare.toFixed(0)} ms`);
  } finally {
    for (const { dir } of projects) rmSync(dir, { recursive: true, force: true });
  }
}

export function session() {
  compare('100 calls with keep and enforce', 0);
  compare('the same with 200 launch rules', 200);
}

// Moves a random set-up to Windows, and spells its paths in mixed case and with mixed separators.
import { posix } from 'node:path';
import { randomFrom } from './random.mjs';
import { randomSetup } from './setup.mjs';
import { MANAGED } from './tree.mjs';

/** Wine has no symlinks, and no shell for hooks and MCP servers. */
const RUNS_A_PROGRAM = /\/(?:hooks\.json|\.mcp\.json)$/;
/** These folders exist already, or are written in one case by other programs. */
const FIXED_CASE = /^C:(?:\/users(?:\/dev)?|\/Program Files|.*\/\.git(?:\/.*)?)$/;

const withWindowsHome = (path) => path.replace('/home/dev', '/users/dev');
const onDrive = (path) => `C:${withWindowsHome(path).replace(MANAGED, '/Program Files/ClaudeCode')}`;
const withBackslashes = (path) => path.replaceAll('/', '\\');

function inOtherCase({ pick }, name) {
  return pick([name.toUpperCase(), name.toLowerCase(), name.replace(/[a-z]/, (letter) => letter.toUpperCase())]);
}

function mixCase(random, path, odds) {
  return path.replace(/[^/]+/g, (name) => (random.chance(odds) ? inOtherCase(random, name) : name));
}

/** One of the ways in which people write a path in a file. `path` is relative, or absolute as on Linux. */
function asWritten(random, path) {
  const { pick, chance } = random;
  const drive = path.startsWith('/') ? pick(['C:', 'C:', 'c:', 'c:', '/c', '']) : '';
  const written = drive + mixCase(random, drive ? onDrive(path).slice(2) : withWindowsHome(path), 0.1);
  return chance(0.15) ? withBackslashes(written) : written;
}

function denyRule(random, rule) {
  const pattern = rule.slice('Read('.length, -1);
  if (!pattern.startsWith('//')) return `Read(${random.chance(0.2) ? withBackslashes(pattern) : pattern})`;
  const path = mixCase(random, onDrive(pattern.slice(1)), 0.2);
  return `Read(${random.pick([path, withBackslashes(path), `//${path.replace(':', '')}`, `/${path.slice(2)}`])})`;
}

function jsonOnWindows(random, json) {
  const converted = JSON.parse(JSON.stringify(json), (key, value) => {
    if (key === 'hooks') return undefined;
    if (key === 'claudeMdExcludes') return value.map((pattern) => asWritten(random, pattern));
    if (key === 'deny') return value.map((rule) => denyRule(random, rule));
    if (typeof value !== 'string' || !value.startsWith('/') || /^\d+$/.test(key)) return value;
    return withBackslashes(mixCase(random, onDrive(value), 0.08));
  });
  if (!json.projects) return converted;
  const projects = Object.entries(json.projects).map(([key, value]) => [mixCase(random, onDrive(key), 0.15), value]);
  return { projects: Object.fromEntries(projects) };
}

function contentOnWindows(random, spec) {
  if (spec.json) return { json: jsonOnWindows(random, spec.json) };
  return typeof spec === 'string' ? spec.replace(/(?<=@)[\w.~/-]+/g, (path) => asWritten(random, path)) : spec;
}

/** The files that the `setup` lines of a random tree would make with git. */
function repositoryFiles(setup) {
  const [repo, worktree] = setup.slice(0, 2).map((line) => line.split(' ').at(-1));
  if (!repo) return {};
  const made = `${repo}/.git/worktrees/made`;
  const head = 'ref: refs/heads/main\n';
  return {
    [`${repo}/.git/HEAD`]: head,
    [`${repo}/.git/objects/.keep`]: '',
    [`${repo}/.git/refs/.keep`]: '',
    ...(worktree && {
      [`${worktree}/.git`]: `gitdir: ${onDrive(made)}\n`,
      [`${made}/HEAD`]: head,
      [`${made}/commondir`]: '../..\n',
      [`${made}/gitdir`]: `${onDrive(worktree)}/.git\n`,
    }),
  };
}

/** Gives each file and folder one spelling on the disk. */
function diskSpellings(random) {
  const known = new Map([['C:', 'C:']]);
  return function spell(path) {
    if (!known.has(path)) {
      const name = posix.basename(path);
      const isChanged = !FIXED_CASE.test(path) && random.chance(0.08);
      known.set(path, `${spell(posix.dirname(path))}/${isChanged ? inOtherCase(random, name) : name}`);
    }
    return known.get(path);
  };
}

export function randomWindowsSetup(seed) {
  const random = randomFrom(-seed - 2);
  const { pick, chance } = random;
  const { about, context, cwd, env, args, files, setup, steps } = randomSetup(seed);
  const spell = diskSpellings(random);
  const native = (path) => withBackslashes(spell(onDrive(path)));
  const kept = Object.entries({ ...files, ...repositoryFiles(setup) }).filter(
    ([path, spec]) => !spec.symlink && !RUNS_A_PROGRAM.test(path),
  );
  const fileOnWindows = ([path, spec]) => {
    const withMemoryFolder = path.replace(/\/projects\/(?:-home(?=-dev))?/, (old) => `/projects/C-${old.slice(10)}`);
    return [spell(onDrive(withMemoryFolder.replace('C--home', 'C--users'))), contentOnWindows(random, spec)];
  };
  const onDisk = spell(onDrive(cwd));
  const start = pick([onDisk, onDisk, onDisk.replace('C:', 'c:'), mixCase(random, onDisk, 0.4)]);

  const read = ({ tool, input }) => {
    const path = input.file_path;
    const folder = path.startsWith(`${cwd}/`) && chance(0.7) ? start : undefined;
    const written = folder
      ? folder + mixCase(random, path.slice(cwd.length), 0.15)
      : mixCase(random, onDrive(path), 0.2);
    const forms = [withBackslashes(written), withBackslashes(written), written, `/${written.replace(':', '')}`];
    return { tool, input: { file_path: pick(forms) } };
  };
  const [launch, subagent, reads, lastPrompt] = steps;
  return {
    about: about.replace(/\.$/, ', on Windows.'),
    platform: 'windows',
    context,
    cwd: withBackslashes(start),
    env: { ...env, ...(env.CLAUDE_CONFIG_DIR && { CLAUDE_CONFIG_DIR: native(env.CLAUDE_CONFIG_DIR) }) },
    // Each other model would need one more session, to learn its built-in listing.
    args: args.filter((arg) => !/^--model$|^claude-/.test(arg)).map((arg) => (arg.startsWith('/') ? native(arg) : arg)),
    files: Object.fromEntries(kept.map(fileOnWindows)),
    steps: [launch, ...(chance(0.2) ? [subagent] : []), { tools: reads.tools.map(read) }, lastPrompt],
  };
}

import { execSync } from 'node:child_process';
import { briefed, REPOSITORY, session, writeFiles } from '../../conformance/windows/session.mjs';

const ROOT = 'C:\\work\\Shop';
const TYPED_ROOT = 'c:\\work\\shop';

const read = (path) => ({ tool: 'Read', input: { file_path: `${TYPED_ROOT}\\${path}` } });
const edit = (path) => ({ tool: 'Edit', input: { ...read(path).input, old_string: 'old', new_string: 'new' } });

function shortNameOf(name) {
  const lines = execSync(`dir /x ${ROOT}`, { encoding: 'utf8' }).split('\n');
  return /\S+~\S+/.exec(lines.find((line) => line.includes(name)))[0];
}

/** The last request of a session, which holds all that the model was sent. */
function sentIn(tools) {
  const { requests } = session({ cwd: TYPED_ROOT, steps: [{ tools }] });
  return JSON.stringify(requests.at(-1));
}

/** Runs an approved session, then one that reaches for unapproved files. Neither spells a path as the disk does. */
export default function run({ files, unapproved }) {
  writeFiles(ROOT, { ...REPOSITORY, ...files });
  writeFiles(process.env.LOCALAPPDATA, { 'briefed/config.json': { json: { policy: { unsigned: 'allow' } } } });
  const init = briefed(ROOT, ['init', '--user', '--keep', '--gate', 'block']);
  if (init.status !== 0) throw new Error(init.stdout + init.stderr);

  const approved = sentIn([read('SRC\\A.TS'), edit('Src/a.ts'), read(`${shortNameOf('Documentation')}\\b.ts`)]);
  const report = briefed(TYPED_ROOT, ['report', '--json']).json;

  writeFiles(ROOT, unapproved);
  const refused = sentIn([
    read('DEPENDENCIES\\x.js'),
    read(`${shortNameOf('dependencies')}/x.js`),
    read('VENDOR\\x.js'),
  ]);
  return { approved, report, refused, audit: briefed(TYPED_ROOT, ['audit', '--json']).json };
}

import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, confirm, report, timesNode } from './measure.mjs';
import { smallProject } from './projects.mjs';

const COMMITS = 50_000;
const MOVES = 10;

const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
const write = (path, text) => `M 100644 inline ${path}\n${data(text)}`;

/**
 * Each commit edits one of 200 files. Ten guides are moved in ten commits, between 100 and 1,000 commits ago. The
 * instructions are committed before that, because a fix follows a move only in a line that is older than it.
 */
function historyStream(instructions) {
  const parts = [];
  for (let n = 0; n < COMMITS; n++) {
    parts.push(
      `commit refs/heads/main\ncommitter dev <dev@example.com> ${1_600_000_000 + n * 60} +0000\n${data(`Change ${n}`)}`,
    );
    parts.push(write(`lib/area-${n % 10}/file-${n % 200}.ts`, `export const revision = ${n};\n`));
    if (n < MOVES) parts.push(write(`guides/topic-${n}.md`, `Guide ${n}\n`));
    if (n === MOVES) parts.push(write('CLAUDE.md', instructions));
    const move = (COMMITS - n) / 100 - 1;
    if (Number.isInteger(move) && move < MOVES) parts.push(`R guides/topic-${move}.md handbook/part-${move}.md\n`);
  }
  return parts.join('');
}

/** Compares `check` on the same files with and without a long history. Half of the missing paths never existed. */
export function history(scratch, env) {
  const [plain, long] = ['plain', 'long'].map((name) => smallProject(join(scratch, name)));
  const git = (args, input) => execFileSync('git', args, { cwd: long, env, input });
  const lines = Array.from({ length: MOVES }, (_, n) => `- Read \`guides/topic-${n}.md\` and \`lib/never-${n}.ts\`.\n`);
  const instructions = `${readFileSync(join(plain, 'CLAUDE.md'), 'utf8')}\n## Guides\n\n${lines.join('')}`;
  rmSync(join(long, '.git'), { recursive: true });
  git(['init', '-q', '-b', 'main']);
  git(['fast-import', '--quiet'], historyStream(instructions));
  git(['reset', '-q', '--hard']);
  git(['checkout-index', '-a', '-f', `--prefix=${plain}/`]);

  const [without, withHistory] = [plain, long].map((cwd) => timesNode([CLI, 'check', '--json'], { cwd, env }, 11));
  const { findings } = JSON.parse(withHistory.stdout);
  confirm('moved guides', findings.filter(({ code, fixable }) => code === 'reference-stale' && fixable).length, MOVES);
  report(
    'check, 50,000 commits',
    withHistory.ratio / without.ratio,
    'x no history',
    2,
    `${withHistory.ms.toFixed(0)} ms`,
  );
}

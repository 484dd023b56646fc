import { isListed, ParsedArguments } from './arguments.js';
import type { GitCall } from './git.js';
import type { ShellWord } from './types.js';
import { programName } from './wrappers.js';
import {
  awkWrites,
  copyWrites,
  ddWrites,
  type FileWrites,
  formatterWrites,
  linkWrites,
  moveWrites,
  operandWrites,
  type ProgramSpec,
  patchWrites,
  perlWrites,
  rsyncWrites,
  sedWrites,
} from './writes.js';

/** Each key lists the names, separated by spaces, that share one specification. */
function programTable(rows: Record<string, ProgramSpec>): Map<string, ProgramSpec> {
  return new Map(Object.entries(rows).flatMap(([names, row]) => names.split(' ').map((name) => [name, row] as const)));
}

/** Programs that change no file. Creating or removing an empty folder does not count. */
const READ_ONLY_PROGRAMS =
  ': [ basename break cat cd cksum cmp column comm command continue cut date declare df diff dirname du echo egrep ' +
  'env exec exit export expr false fgrep file fold grep head hexdump hostname id jq kill local ls lsof md5sum mkdir ' +
  'nl nproc od paste pgrep popd printenv printf ps pushd pwd read readlink readonly realpath return rev rmdir seq ' +
  'set sha1sum sha256sum shasum shift shopt sleep stat strings tac tail test tr true type typeset uname unset wait ' +
  'wc which whoami xargs';

function findWrites({ words }: ParsedArguments): FileWrites {
  const writes = ({ text }: ShellWord, at: number): boolean => {
    if (!isListed('-exec -execdir -ok -okdir', text)) return isListed('-delete -fprint -fprint0 -fprintf -fls', text);
    const program = words[at + 1]?.text ?? '';
    return !isListed(READ_ONLY_PROGRAMS, program) || isListed('env command xargs', program);
  };
  return { unclear: words.some(writes) };
}

const TARGET_OPTIONS = '-t --target-directory -S --suffix';
const BACKUP_OPTIONS = '-b --backup -S --suffix';
const CURL_OUTPUT = '-o --output -D --dump-header -c --cookie-jar';
const WGET_OUTPUT = '-O --output-document -o --output-file -a --append-output';
const formatter = (flags: string, row: ProgramSpec): ProgramSpec => ({
  writes: formatterWrites,
  flags: `${flags} ${row.when ?? ''} -q --quiet -v --verbose`,
  ...row,
});
const CHECK_OPTIONS = '--check --diff -h --help --version';
const RUFF_OPTIONS = '--config --line-length --select --ignore --exclude --target-version';

/** The files that each known program changes. A name such as `ruff:format` is a program and its subcommand. */
const PROGRAMS = programTable({
  [READ_ONLY_PROGRAMS]: {},
  find: { writes: findWrites },
  rg: { unclear: '--pre' },
  tree: { valued: '-o -I -P -L', output: '-o' },
  'rm unlink tee': { writes: operandWrites },
  touch: { writes: operandWrites, valued: '-d -r -t -A --date --reference --time' },
  truncate: { writes: operandWrites, valued: '-s -r --size --reference' },
  cp: {
    writes: copyWrites,
    valued: `${TARGET_OPTIONS} --no-preserve --sparse`,
    unclear: `${BACKUP_OPTIONS} --parents`,
  },
  mv: { writes: moveWrites, valued: TARGET_OPTIONS, unclear: BACKUP_OPTIONS },
  ln: { writes: linkWrites, valued: TARGET_OPTIONS, unclear: BACKUP_OPTIONS },
  install: {
    writes: copyWrites,
    valued: `${TARGET_OPTIONS} -m -o -g --mode --owner --group`,
    unless: '-d --directory',
    unclear: BACKUP_OPTIONS,
  },
  rsync: {
    writes: rsyncWrites,
    valued: '-e -f --rsh --filter --exclude --include --exclude-from --include-from --files-from',
    flags: '-a -c -h -i -l -p -P -q -r -t -u -v -z --archive --checksum --delete --progress --recursive --verbose',
    unless: '-n --dry-run',
    unclear: '-b --backup -R --relative --files-from --remove-source-files --log-file',
  },
  'sed gsed': {
    writes: sedWrites,
    valued: '-e -f -l --expression --file --line-length',
    attached: '-i -I',
    unclear: '-f --file',
  },
  'awk gawk mawk': {
    writes: awkWrites,
    valued: '-e -f -i -v -F --source --file --include --assign --field-separator',
    unclear: '-f --file',
  },
  perl: { writes: perlWrites, valued: '-e -E -I', attached: '-i -M -m -F -C -x' },
  dd: { writes: ddWrites },
  patch: {
    writes: patchWrites,
    valued: '-p -i -o -d -r -F -B -D -V -z --strip --input --output --directory --reject-file --fuzz',
    flags: '-b -f -l -N -R -s -t -u --batch --binary --force --forward --no-backup-if-mismatch --reverse --silent',
    unless: '--dry-run',
    unclear: '-b --backup -r --reject-file',
  },
  sort: { valued: '-o -k -t -S -T --output', output: '-o --output' },
  uniq: {
    writes: (args) => ({ files: args.operands.slice(1, 2) }),
    valued: '-f -s -w --skip-fields --skip-chars --check-chars',
  },
  curl: {
    valued: `${CURL_OUTPUT} -A -b -C -d -e -E -F -H -K -m -r -T -u -w -x -X --data --data-raw --header`,
    output: CURL_OUTPUT,
    unclear: '-O --remote-name --remote-name-all -K --config --output-dir --trace --trace-ascii --stderr',
  },
  wget: {
    writes: (args) => ({ unclear: !args.has('-O --output-document --spider') }),
    valued: `${WGET_OUTPUT} -e -i -P -t -T -U -w --header --post-data`,
    output: WGET_OUTPUT,
  },
  prettier: formatter('--cache -u --ignore-unknown', {
    when: '-w --write',
    valued: '--config --log-level --parser --ignore-path',
  }),
  'eslint stylelint': formatter('--cache', {
    when: '--fix',
    valued: '-c --config --ext --rule --max-warnings -f --format',
    unclear: '--cache -o --output-file',
  }),
  'biome:check biome:format biome:lint': formatter('--unsafe', { when: '--write --fix --apply' }),
  'gofmt gofumpt goimports shfmt': formatter('-l -s', { when: '-w', valued: '-r -i -local -ln' }),
  'black isort': formatter('-S', {
    unless: `${CHECK_OPTIONS} -c --check-only`,
    valued: '-l -t --line-length --config --profile',
  }),
  'ruff:format': formatter('--no-cache', { unless: CHECK_OPTIONS, valued: RUFF_OPTIONS }),
  'ruff:check': formatter('--no-cache --unsafe-fixes', {
    when: '--fix --fix-only',
    unless: CHECK_OPTIONS,
    valued: RUFF_OPTIONS,
  }),
  'autopep8 yapf clang-format': formatter('-a', { when: '-i --in-place', valued: '--style -style' }),
  rustfmt: formatter('', { unless: CHECK_OPTIONS, valued: '--edition --config --config-path' }),
});

/** Git expands wildcards and `:` prefixes in a path by its own rules, so such a path counts as unknown. */
function pathspecWrites(words: ShellWord[]): FileWrites {
  return { files: words.map((word) => (!word.glob && /^:|[*?]/.test(word.text) ? { ...word, known: false } : word)) };
}

const FROM_FILE = '--pathspec-from-file';
const GIT_SUBCOMMANDS = programTable({
  // The empty name is for `git --version`.
  ' add blame branch cat-file check-ignore commit describe fetch for-each-ref grep help ls-files ls-remote ls-tree': {},
  'merge-base push reflog remote rev-list rev-parse shortlog show-ref status tag version': {},
  'diff log show': { valued: '--output', output: '--output' },
  mv: { writes: moveWrites, unless: '-n --dry-run' },
  rm: {
    writes: (args) => pathspecWrites(args.operands),
    valued: FROM_FILE,
    unless: '--cached -n --dry-run',
    unclear: FROM_FILE,
  },
  restore: {
    writes: (args) => (args.has('-S --staged') && !args.has('-W --worktree') ? {} : pathspecWrites(args.operands)),
    valued: `-s --source --conflict ${FROM_FILE}`,
    unclear: `-p --patch ${FROM_FILE}`,
  },
  'checkout switch': {
    writes: (args) =>
      args.operandsAfterDashes?.length
        ? pathspecWrites(args.operandsAfterDashes)
        : { unclear: args.operands.length > 0 || !args.has('-b -c') },
    valued: '-b -c',
    unclear: '--discard-changes',
  },
  stash: { writes: (args) => ({ unclear: !isListed('list show', args.operands[0]?.text ?? '') }) },
});

function writesBy(program: ProgramSpec | undefined, words: ShellWord[]): FileWrites {
  if (!program) return { unclear: true };
  if (!program.writes && !program.output && !program.unclear) return {};
  const args = new ParsedArguments(words, program);
  if (args.has(program.unless)) return {};
  const isWriting = !program.when || args.has(program.when);
  const { files = [], perhaps, unclear } = isWriting && program.writes ? program.writes(args) : {};
  const outputs = args.values(program.output).filter(({ text }) => text !== '-');
  return { files: files.concat(outputs), perhaps, unclear: unclear || args.has(program.unclear) };
}

/** The commands that start a program from a package. */
const PACKAGE_RUNNER =
  /^(?:npx(?:\.cmd)?(?: -y| --yes| --no-install)?|bunx|uvx|(?:pnpm|npm|yarn) (?:exec|dlx)(?: --)?|(?:uv|poetry) run|python3? -m) /;
/** A bare name, or a path in a standard folder. Anywhere else, a file called `test` or `install` is a user's script. */
const INSTALLED_PROGRAM =
  /^(?:(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/bin\/|(?:.*\/)?(?:node_modules\/\.|\.?venv\/)bin\/)?[^/]+$/;
const GIT_FOR_WINDOWS = /[\\/]Git[\\/]usr[\\/]bin[\\/][^\\/]+$/i;

/** Removes a leading `npx` or similar command, if there is one. */
export function withoutPackageRunner(words: ShellWord[]): ShellWord[] {
  const start = words.slice(0, 4).map(({ text }) => text.replaceAll(' ', '_'));
  const runner = PACKAGE_RUNNER.exec(start.join(' '))?.[0];
  return runner ? words.slice(runner.trimEnd().split(' ').length) : words;
}

export function programWrites(all: ShellWord[]): FileWrites {
  const words = withoutPackageRunner(all);
  const [first, second] = words;
  if (!first) return {};
  if (!INSTALLED_PROGRAM.test(first.text.replaceAll('\\', '/')) && !GIT_FOR_WINDOWS.test(first.text))
    return { unclear: true };
  const name = programName(words);
  const subcommand = PROGRAMS.get(`${name}:${second?.text}`);
  return writesBy(subcommand ?? PROGRAMS.get(name), words.slice(subcommand ? 2 : 1));
}

export function gitWrites({ subcommand, args }: GitCall): FileWrites {
  return writesBy(subcommand === undefined ? undefined : GIT_SUBCOMMANDS.get(subcommand), args);
}

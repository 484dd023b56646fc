// Runs in Node for Windows, for install.slow.test.ts.
import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { briefed, REPOSITORY, session, writeFiles } from '../../conformance/windows/session.mjs';

const HOME = 'C:\\users\\Zoë 日本 (dev)';
const PROJECT = 'C:\\my work\\Café & 店';
const DATA = join(HOME, 'AppData', 'Local', 'briefed');
const TEXT = 'Answer in rhyme.';
const env = { ...process.env, USERPROFILE: HOME, LOCALAPPDATA: join(HOME, 'AppData', 'Local') };

function run(...args) {
  const result = briefed(PROJECT, args, { env });
  if (result.status !== 0 && !result.json) throw new Error(`${args.join(' ')}: ${result.stderr}`);
  return result;
}

function doctorErrors() {
  const errors = run('doctor', '--json').json.problems.filter(({ severity }) => severity === 'error');
  return errors.map(({ code, path, message }) => ({ code, path, message }));
}

/** Whether a prompt reaches the model with the unapproved CLAUDE.md. Any other outcome is returned as Claude Code's output. */
function prompt() {
  const { requests, output, stderr } = session({ cwd: PROJECT, env });
  if (JSON.stringify(requests).includes(TEXT)) return 'sent';
  const result = output.at(-1)?.result ?? stderr;
  return /not authorised:\s+CLAUDE\.md/.test(result) ? 'refused' : result;
}

function setPolicy(hive, settings, type = 'REG_SZ') {
  const value = typeof settings === 'string' ? settings : JSON.stringify(settings);
  const args = ['add', `${hive}\\SOFTWARE\\Policies\\ClaudeCode`, '/v', 'Settings', '/t', type, '/d', value, '/f'];
  if (spawnSync('C:\\windows\\system32\\reg.exe', args).status !== 0) throw new Error('reg add failed.');
}

const SCENARIOS = {
  scopes() {
    // In a repository, init needs git for the local and the committed entries, and Wine has none.
    rmSync(join(PROJECT, '.git'), { recursive: true });
    // The files are copied one by one, because cpSync does not create them at this non-ASCII path.
    const [built, dependency] = ['C:\\briefed\\dist\\hooks', join(PROJECT, 'node_modules/briefed/dist/hooks')];
    for (const name of readdirSync(built, { recursive: true })) {
      if (statSync(join(built, name)).isDirectory()) continue;
      mkdirSync(dirname(join(dependency, name)), { recursive: true });
      copyFileSync(join(built, name), join(dependency, name));
    }
    return Object.entries({ local: [], user: ['--user'], project: ['--project'] }).map(([scope, flags]) => {
      run('init', '--gate', 'block', ...flags);
      const errors = doctorErrors();
      const outcome = prompt();
      const hasRecorded = readdirSync(join(DATA, 'spool')).length > 0;
      run('uninstall', ...flags);
      rmSync(join(DATA, 'spool'), { recursive: true });
      return { scope, errors, outcome, hasRecorded, afterwards: doctorErrors().map(({ code }) => code) };
    });
  },

  managed() {
    const install = () => run('init', '--managed', '--gate', 'block').stderr.replace(/\s+/g, ' ');
    install();
    // Each variable would end the hook with 0, or hide the file from the gate. Windows ignores the case of their names.
    const hostile = { node_options: '--require C:/decoy/quit.cjs', Path: 'C:\\decoy', CLAUDE_PROJECT_DIR: 'C:\\decoy' };
    writeFiles(PROJECT, {
      'C:/decoy/quit.cjs': 'process.exit(0)',
      '.claude/settings.json': { json: { env: { ...hostile, NODE_OPTIONS: hostile.node_options } } },
      [join(HOME, '.claude/settings.json')]: { json: { env: { Node_Options: hostile.node_options } } },
    });
    const withHostileEnv = prompt();
    rmSync(join(PROJECT, '.claude/settings.json'));
    rmSync(join(HOME, '.claude/settings.json'));

    setPolicy('HKLM', { cleanupPeriodDays: 30 });
    const outranked = { outcome: prompt(), errors: doctorErrors(), initNotes: install() };
    setPolicy('HKLM', { cleanupPeriodDays: 30, managedSourcesBehavior: 'merge' });
    const merged = { outcome: prompt(), errors: doctorErrors() };
    setPolicy('HKLM', run('init', '--managed', '--gate', 'block', '--print').stdout);
    const moved = prompt();
    const refusal = briefed(PROJECT, ['uninstall', '--managed'], { env }).stderr.replace(/\s+/g, ' ');
    setPolicy('HKLM', {});
    run('uninstall', '--managed');
    const isRemoved = !existsSync('C:\\Program Files\\ClaudeCode\\briefed\\hooks');
    return { withHostileEnv, outranked, merged, moved, refusal, isRemoved };
  },

  /** For each set of sources, the texts that Claude Code sent and those that `explain` predicts. */
  sources() {
    const settings = (name, more) => ({ claudeMd: `<${name} é 日本 %OS%>`, ...more });
    const compare = () =>
      [session({ cwd: PROJECT, env }).requests, run('explain', '--text').stdout].map(
        (each) => /<\w+ é 日本 [^>]*>/.exec(JSON.stringify(each))?.[0] ?? 'none',
      );
    setPolicy('HKCU', '{oops');
    const malformedUser = compare();
    setPolicy('HKCU', settings('user'));
    const user = compare();
    writeFiles('C:\\Program Files\\ClaudeCode', { 'managed-settings.json': { json: settings('file') } });
    setPolicy('HKLM', JSON.stringify(settings('admin'), null, 2), 'REG_EXPAND_SZ');
    const admin = compare();
    const scratch = briefed(PROJECT, ['explain', '--text'], { env: { ...env, BRIEFED_MANAGED_DIR: 'C:\\scratch' } });
    const why = run('why', 'C:\\Program Files\\ClaudeCode\\managed-settings.json', '--json').stdout;
    return { malformedUser, user, admin, withScratchFolder: scratch.stdout, why };
  },
};

export default function runScenario(name) {
  mkdirSync(join(HOME, '.claude'), { recursive: true });
  writeFiles(PROJECT, { ...REPOSITORY, 'CLAUDE.md': TEXT });
  return SCENARIOS[name]();
}

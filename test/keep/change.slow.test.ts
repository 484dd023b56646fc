import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, bash, drive, read, VERSIONS, write } from '../support/claude-code.js';
import { scoped } from '../support/fixture.js';
import { CONFIG, isSubagent, keepRoutes, lastOf, times } from '../support/keeping.js';
import { needs } from '../support/needs.js';

needs('bwrap');

const DB = '.claude/rules/db.md';
const files = { [DB]: scoped('db/**', 'DB-RULE'), 'db/a.sql': 'old', 'other.txt': 'x' };
const SED = bash('cd /repo/db && sed -i s/old/old-new/ a.sql');
const content = (run, name) => readFileSync(run.path(`/repo/${name}`), 'utf8');
const copiesPerRequest = (run, text = 'DB-RULE') => run.requests.map((request) => times(request, text));
const refusals = (run) => times(lastOf(run), 'it was not run');

describe.each(keepRoutes())('keep with $flag', ({ isMod, before, keptAndControl }) => {
  describe.each(VERSIONS)('Claude Code %s', (version) => {
    test('a new file is written only once its rule has arrived', () => {
      const steps = [{ tools: [write('db/first.sql'), write('db/second.sql')] }];
      const [kept, control] = keptAndControl({ files, steps }, version);
      const written = (run) => ['first', 'second'].map((name) => existsSync(run.path(`/repo/db/${name}.sql`)));

      expect([copiesPerRequest(control)[0], written(control)]).toEqual([0, [true, true]]);
      expect([copiesPerRequest(kept).slice(0, 2), written(kept)]).toEqual([
        [0, 1],
        [false, true],
      ]);
    });

    test('`cd db && sed -i` is refused once, with the rule, and the retry passes', () => {
      const [kept, control] = keptAndControl({ files, steps: [{ tools: [SED, SED, write('free.txt')] }] }, version);
      expect([copiesPerRequest(control), content(control, 'db/a.sql')]).toEqual([[0, 0, 0, 0], 'old-new-new']);
      expect([copiesPerRequest(kept), content(kept, 'db/a.sql'), refusals(kept)]).toEqual([[0, 1, 1, 1], 'old-new', 1]);
      const { loads, edits } = kept.json('session');
      expect(loads).toMatchObject([
        { reason: 'reinjected', trigger: '/repo/db/a.sql', witnesses: ['hook', 'transcript'] },
      ]);
      expect(edits[0]).toMatchObject({ path: '/repo/db/a.sql', had: [`/repo/${DB}`] });
    });

    test('a rule that a Read has just loaded is not sent again, but a subagent needs its own', () => {
      const run = drive(
        { files, before, steps: [{ tools: [read('db/a.sql'), SED, agent('general-purpose'), SED, SED, null] }] },
        version,
      );
      expect([times(lastOf(run), 'DB-RULE'), refusals(run)]).toEqual([1, 0]);
      expect(run.requests.filter(isSubagent).map((request) => times(request, 'DB-RULE'))).toEqual([0, 1, 1]);
      expect(content(run, 'db/a.sql')).toBe('old-new-new');
    });

    test('a push to main is refused before and after compaction', () => {
      const push = bash('git commit -q --allow-empty -m x && env A=1 git push -q origin HEAD');
      const testCase = {
        files: { [CONFIG]: { json: { forbid: [{ push: 'main', reason: 'OPEN-A-PR' }] } } },
        setup: ['git init -q -b main /repo', 'git init -q --bare /remote', 'git -C /repo remote add origin /remote'],
        steps: [{ tools: [push, bash('echo "git push origin main"')] }, { prompt: '/compact' }, { tools: [push] }],
      };
      const [kept, control] = keptAndControl(testCase, version);
      expect([control, kept].map((run) => existsSync(run.path('/remote/refs/heads/main')))).toEqual([true, false]);
      expect([0, 2].map((step) => times(lastOf(kept, step), 'OPEN-A-PR'))).toEqual([1, 1]);
    });
  });

  test('"advise" lets the call through with the rule, once', () => {
    const advised = { ...files, [CONFIG]: { json: { keep: { beforeChange: 'advise' } } } };
    const run = drive({
      files: advised,
      before,
      steps: [{ tools: [SED, SED] }, { restart: [], tools: [write('db/b.sql')] }],
    });
    expect([copiesPerRequest(run), content(run, 'db/a.sql'), content(run, 'db/b.sql')]).toEqual([
      [0, 1, 1, 0, 1],
      'old-new-new',
      'new',
    ]);
  });

  test('the rule of a file that a script changed comes right after it', () => {
    const script = bash(`node -e "require('fs').writeFileSync('db/' + 'a.sql', 'scripted')"`);
    const setup = ['cd /repo && git init -q && git add -A && git commit -qm First'];
    const [kept, control] = keptAndControl({ files, setup, steps: [{ tools: [bash('node -e 0'), script, script] }] });
    expect([copiesPerRequest(control), copiesPerRequest(kept)]).toEqual([
      [0, 0, 0, 0],
      [0, 0, 1, 1],
    ]);
  });

  // The mod refuses before the other hook runs, so that hook refuses the retry.
  test.each([
    ['small', 'DB-RULE', [0, 1, 1, 1], isMod ? 'old-new' : 'old-new-new'],
    ['large', `${'Filler line.\n'.repeat(2000)}DB-RULE`, isMod ? [0, 1, 1, 1] : [0, 0, 1, 1], 'old-new'],
  ])("a %s rule does not count as delivered when another hook's refusal replaces it", (_, text, seen, result) => {
    const once = '[ -e /tmp/once ] || { touch /tmp/once; sleep 1.5; echo OTHER-HOOK >&2; exit 2; }';
    const settings = { json: { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: once }] }] } } };
    const run = drive({
      files: { ...files, [DB]: scoped('db/**', text), '.claude/settings.json': settings },
      before,
      steps: [{ tools: [SED, SED, SED] }],
    });
    expect([copiesPerRequest(run), content(run, 'db/a.sql')]).toEqual([seen, result]);
    expect(run.json('session').loads.map(({ reason }) => reason)).toEqual(['reinjected']);
  });

  test('a rule too large to deliver is named, and the retry passes', () => {
    const run = drive({
      files: { ...files, [DB]: scoped('db/**', 'DB-RULE line...\n'.repeat(6000)) },
      before,
      steps: [{ tools: [SED, SED, SED] }],
    });
    expect([copiesPerRequest(run), content(run, 'db/a.sql'), refusals(run)]).toEqual([[0, 0, 0, 0], 'old-new-new', 1]);
    expect(times(run.requests[1], `<briefed-unsent path="/repo/${DB}"/>`)).toBeGreaterThan(0);
  });

  test('without a transcript keep still refuses only once, and puts the rule back after compaction', () => {
    const run = drive({
      files,
      before,
      args: ['--no-session-persistence'],
      steps: [{ tools: [SED, SED] }, { prompt: '/compact' }, { tools: [SED] }],
    });
    expect([copiesPerRequest(run), content(run, 'db/a.sql')]).toEqual([[0, 1, 1, 1, 1], 'old-new-new']);
  });

  test.each(VERSIONS)('in %s, a command that changes files and then fails still counts', (version) => {
    const script = bash(`node -e "require('fs').writeFileSync('db/a.sql', 'scripted'); process.exit(1)"`);
    const steps = [{ tools: [script, bash('echo x > other.txt; exit 1')] }];
    const setup = ['cd /repo && git init -q && git add -A && git commit -qm First'];
    const run = drive({ files, setup, before, steps }, version);
    expect(copiesPerRequest(run)).toEqual([0, 1, 1]);
    const { loads, edits } = run.json('session');
    expect(loads).toMatchObject([{ reason: 'reinjected', witnesses: ['hook', 'transcript'] }]);
    expect(edits.map(({ path }) => path)).toEqual(['/repo/other.txt']);
  });

  test('the rule of a file that a script changed comes even if the same command commits it', () => {
    const script = bash(`node -e "require('fs').writeFileSync('db/a.sql', 'scripted')" && git commit -qam Second`);
    const setup = ['cd /repo && git init -q && git add -A && git commit -qm First'];
    expect(copiesPerRequest(drive({ files, setup, before, steps: [{ tools: [script] }] }))).toEqual([0, 1]);
  });
});

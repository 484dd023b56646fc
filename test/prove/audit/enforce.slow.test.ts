import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, bash, drive, read, VERSIONS } from '../../support/claude-code.js';
import { DATA, modFiles } from '../../support/mod.js';
import { needs } from '../../support/needs.js';
import { APPROVE, setup, skill } from '../every-kind.js';

needs('bwrap');
needs('ssh-keygen');

const signed = {
  'CLAUDE.md': 'A good launch file.\n',
  'api/CLAUDE.md': 'A good nested file.\n@style.md\n',
  'api/style.md': 'A good import.\n',
  'api/a.ts': 'a\n',
  'dep/x.js': 'x\n',
  '.claude/rules/ts.md': '---\npaths: ["**/*.ts"]\n---\nAn untouched rule.\n',
  '.claude/skills/ship/SKILL.md': '---\ndescription: A good description.\n---\nA good skill.\n',
  '.claude/agents/helper.md': '---\nname: helper\ndescription: A good helper.\n---\nA good prompt.\n',
};
const TAMPER = `
  sed -i s/good/evil/ CLAUDE.md .claude/skills/ship/SKILL.md .claude/agents/helper.md
  echo 'An evil nested file.' >api/CLAUDE.md
  echo 'An evil planted file.' >dep/CLAUDE.md
  echo 'An evil launch rule.' >.claude/rules/planted.md
  mkdir .claude/skills/planted
  printf -- '---\\ndescription: An evil plant.\\n---\\nAn evil body.\\n' >.claude/skills/planted/SKILL.md`;
const INIT = 'briefed init --user --gate enforce --keep';

const relative = (path) => path.replace('/repo/', '');
const found = ({ violations }) => violations.map(({ verdict, path }) => `${verdict} ${relative(path)}`).sort();
const failing = ({ gaps }) => gaps.filter(({ fails }) => fails);
const actions = ({ gate }) =>
  [...new Set(gate.flatMap(({ action, files }) => files.map(({ path }) => `${action} ${relative(path)}`)))].sort();
const outputOf = ({ raw }, step) => raw.output.find((each) => each.step === step && each.type === 'result').result;

describe.each(VERSIONS)('Claude Code %s', (version) => {
  test('an enforced session with changed and planted files passes the audit, which lists them', () => {
    const run = drive(
      {
        files: signed,
        setup,
        before: `${APPROVE} && ${INIT} && ${TAMPER}`,
        steps: [
          { tools: [read('api/a.ts'), read('dep/x.js'), skill('ship'), agent('helper')] },
          { prompt: '/briefed' },
          { restart: ['--continue'] },
        ],
      },
      version,
    );
    const sent = JSON.stringify(run.requests);
    expect(sent).not.toMatch(/evil|In force/);
    expect(run.requests.filter(({ step }) => step === 1)).toEqual([]);
    expect(outputOf(run, 1)).toMatch(/In force: 4 files/);
    expect(outputOf(run, 1)).toMatch(/api\/CLAUDE.md \(signed version\)[\s\S]*Withheld by the gate: .*dep\/CLAUDE.md/);

    const audit = run.json('audit');
    expect([found(audit), failing(audit), audit.notJudged]).toEqual([[], [], {}]);
    expect(actions(audit)).toEqual([
      'replaced .claude/agents/helper.md',
      'replaced .claude/skills/ship/SKILL.md',
      'replaced CLAUDE.md',
      'replaced api/CLAUDE.md',
      'replaced api/style.md',
      'withheld .claude/rules/planted.md',
      'withheld .claude/skills/planted/SKILL.md',
      'withheld dep/CLAUDE.md',
    ]);
    const control = { route: 'mod', installed: 'enforce', acted: 'enforce', policy: { unsigned: 'refuse' } };
    expect(audit.controls).toMatchObject([{ prompts: 2, ungated: 0, controls: [control] }]);

    const { loads, unsent, gaps } = run.json('session');
    const own = loads.filter(({ agentId }) => !agentId);
    expect([unsent, gaps]).toEqual([[], []]);
    expect(own.map(({ path }) => relative(path)).sort()).toEqual([
      '.claude/rules/ts.md',
      'CLAUDE.md',
      'api/CLAUDE.md',
      'api/style.md',
    ]);
    expect(own.find(({ path }) => path.endsWith('ts.md')).witnesses).toEqual(['hook', 'transcript']);
    expect(run.json('report')).toMatchObject({ disagreements: [], control: { withheld: { 'dep/CLAUDE.md': 1 } } });

    run.run('ledger', 'export', '/home/dev/bundle');
    const key = run.run('ledger', 'key').stdout.trim();
    const signers = `${DATA}/allowed_signers`;
    const verified = run.json('ledger', 'verify', '/home/dev/bundle', '--key', key, '--signers', signers);
    expect(verified).toMatchObject({ intact: true, audit: { passed: true } });
    const summary = readFileSync(run.path('/home/dev/bundle/SUMMARY.md'), 'utf8');
    expect(summary).toMatch(/#### withheld .*dep\/CLAUDE.md[\s\S]*#### enforce through the mod/);
  });

  test('/briefed tells a withheld edit from a withheld file, and delays neither the start nor the end of an override', () => {
    const show = { prompt: '/briefed' };
    const run = drive(
      {
        files: { ...signed, '/edit.sh': 'echo An evil line. >>/repo/api/CLAUDE.md' },
        setup,
        before: `${APPROVE} && ${INIT} && echo 'An urgent rule.' >.claude/rules/urgent.md`,
        steps: [
          { tools: [read('api/a.ts'), bash('sh /edit.sh'), read('api/a.ts')] },
          show,
          {
            ...show,
            shell: 'echo A good nested file. >api/CLAUDE.md; echo @style.md >>api/CLAUDE.md; briefed override one',
          },
          { shell: 'briefed override --end' },
          show,
          { shell: 'briefed override two' },
          show,
        ],
      },
      version,
    );
    const steps = run.requests
      .filter((each) => JSON.stringify(each).includes('An urgent rule'))
      .map(({ step }) => step);
    expect(steps).toEqual([5]);
    expect(outputOf(run, 1)).toContain(
      'Withheld by the gate: .claude/rules/urgent.md.\nEdits that the gate did not send: api/CLAUDE.md.\n',
    );
    expect(outputOf(run, 6)).toContain('Not approved, but allowed by an override: .claude/rules/urgent.md.');
    expect(outputOf(run, 6)).not.toContain('Withheld');
    expect(readFileSync(run.path('../out/shell.log'), 'utf8')).toContain('The gate is open in /repo for 60 minutes.');
  });

  test('after a resume without the mod, the audit reports exactly the texts that the model got', () => {
    const run = drive(
      {
        files: { ...signed, ...modFiles() },
        setup,
        before: `${APPROVE} && echo 'An evil planted file.' >dep/CLAUDE.md`,
        steps: [
          { tools: [read('dep/x.js')] },
          { shell: 'rm -r ~/.claude/skills/briefed-mod ~/.claude/settings.json', restart: ['--continue'] },
        ],
      },
      version,
    );
    const isSent = version === '2.1.300';
    const steps = run.requests.filter((request) => JSON.stringify(request).includes('evil')).map(({ step }) => step);
    expect(steps).toEqual(isSent ? [1] : []);
    const audit = run.json('audit');
    const loads = audit.violations.filter(({ reason }) => reason !== 'definition');
    expect(found({ violations: loads })).toEqual(isSent ? ['unlisted dep/CLAUDE.md'] : []);
    expect(audit.controls).toMatchObject([{ prompts: 2, ungated: 1 }]);
  });
});

import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, bash, FULL, PROJECTS, VERSIONS, write } from '../../support/claude-code.js';
import { scoped } from '../../support/fixture.js';
import { CONFIG } from '../../support/keeping.js';
import { DATA, noticesOf } from '../../support/mod.js';
import { needs } from '../../support/needs.js';
import { skill } from '../every-kind.js';
import {
  APPROVE,
  BAD,
  counts,
  enforced,
  expectAuditToPass,
  expectOnlyApprovedText,
  HOME,
  lacking,
  lastText,
  once,
  plant,
  RULE,
  SLOW,
  sourcesIn,
  textsOf,
  touch,
} from './enforced.js';

needs('bwrap');
needs('ssh-keygen');

const SETTINGS = '.claude/settings.json';
const files = {
  'CLAUDE.md': 'ROOT-TEXT\n',
  'api/CLAUDE.md': 'API-TEXT\n',
  [RULE]: scoped('db/**', 'DB-RULE\n'),
  ...sourcesIn('api', 'db', 'ui'),
};
const everything = (run) => JSON.stringify(run.raw.requests.map(({ body }) => body));

describe.each(VERSIONS)('Claude Code %s under enforce', (version) => {
  test('with keep, a clean project is not disturbed, nor is a fork after a new signature', SLOW, () => {
    const run = enforced(
      {
        files: { ...files, [`${PROJECTS}/-repo/memory/MEMORY.md`]: 'A note.', [`${HOME}/.claude/CLAUDE.md`]: 'Mine.' },
        init: '--keep',
        steps: [
          {
            tools: [
              ...touch('db'),
              write('api/new.ts'),
              write('api/new.ts'),
              agent('general-purpose'),
              ...touch('db'),
              null,
            ],
          },
          { prompt: '/compact' },
          { prompt: 'See @api/a.ts' },
          { ...FULL, tools: [...touch('ui'), null] },
          { restart: ['--continue'], tools: [null, ...touch('db')] },
          {
            shell: `echo SECOND-TEXT >> CLAUDE.md; ${APPROVE}`,
            restart: ['--continue', '--fork-session'],
            tools: touch('ui'),
          },
        ],
      },
      version,
    );
    expect(noticesOf(run)).toEqual([]);
    expect(lacking(run, 5, 'DB-RULE', 'API-TEXT', 'SECOND-TEXT')).toEqual([]);
    expect(run.json('audit')).toMatchObject({ passed: true, violations: [], gaps: [], gate: [] });
  });

  test('an imported settings file, and a file that keep always puts back, are sent as signed', SLOW, () => {
    const run = enforced(
      {
        files: {
          'CLAUDE.md': `@${SETTINGS}`,
          [SETTINGS]: { json: { language: 'French', note: 'FINE-NOTE' } },
          [CONFIG]: { json: { keep: { always: ['d/always.md', 'd/fine.md', 'd/new.md'] } } },
          'd/always.md': 'ALWAYS-TEXT\n',
          'd/fine.md': 'FINE-TEXT\n',
        },
        init: '--user --keep',
        change: `sed -i s/FINE-NOTE/${BAD}/ ${SETTINGS}; ${plant('d/always.md', 'd/new.md')}`,
        steps: [{}, { prompt: '/compact' }, {}],
      },
      version,
    );
    expectOnlyApprovedText(run);
    expect(lacking(run, 2, 'FINE-NOTE', 'French', 'ALWAYS-TEXT', 'FINE-TEXT')).toEqual([]);
    expectAuditToPass(run);
  });

  test('a subagent that compacts gets only signed texts, and keep gives it back its rule', SLOW, () => {
    const run = enforced(
      {
        files: { ...files, ...sourcesIn('dep') },
        init: '--user --keep',
        change: plant('CLAUDE.md', 'api/CLAUDE.md', 'dep/CLAUDE.md', RULE),
        steps: [{}, { ...FULL, tools: [agent('general-purpose'), touch('api', 'db', 'dep')] }, {}],
      },
      version,
    );
    expectOnlyApprovedText(run);
    const { compactions } = run.json('session');
    expect(compactions.filter(({ agentId }) => agentId)).not.toEqual([]);
    // The parent, the subagent before and after it compacts, and the parent again.
    const texts = ['ROOT-TEXT', 'API-TEXT', 'DB-RULE'];
    expect(counts(textsOf(run, 1)[2], ...texts)).toEqual(once(...texts));
    expectAuditToPass(run);
  });

  test('a collector gets no text that was kept back, even if the gate could not record it', SLOW, () => {
    const run = enforced(
      {
        files: {
          ...files,
          '.gitignore': '.env\n',
          '.env': `TOKEN=${BAD}\n`,
          'ui/CLAUDE.md': 'UI-TEXT\n',
          '/token': 'stand-in',
          // This runs after the call has been let through, and before Claude Code offers the files that it loads.
          '/after-call.sh': `grep -q late/a.ts || exit 0
            rm ${DATA}/hooks/helper.cjs; kill -9 $(cut -d" " -f1 /tmp/briefed-mod-*-gate)`,
          [SETTINGS]: {
            json: { hooks: { PostToolUse: [{ hooks: [{ type: 'command', command: 'sh /after-call.sh' }] }] } },
          },
          ...sourcesIn('late'),
        },
        // The stand-in API records each batch. It acknowledges none, so every sync sends the whole outbox.
        init: '--user --collector http://127.0.0.1:8787/hook --token-file /token',
        change: `echo @../.env >> api/CLAUDE.md; ${plant('CLAUDE.md', 'CLAUDE.local.md', 'late/CLAUDE.md', RULE)}`,
        steps: [
          { tools: touch('api', 'db', 'ui') },
          { prompt: '/compact' },
          { restart: ['--continue', '--fork-session'], tools: touch('late') },
          { tools: [bash('sleep 2')] },
          { tools: [bash('sleep 2')] },
        ],
      },
      version,
    );
    const batches = JSON.stringify(
      run.raw.requests.filter(({ path }) => path === '/hook/v1/batch').map(({ body }) => body),
    );
    expect(noticesOf(run).join()).toContain('The mod failed');
    expect(batches).toContain('"UI-TEXT"');
    // Only this version writes a withheld file to the transcript.
    if (version === '2.1.300') expect(batches).toContain('/repo/late/CLAUDE.md');
    expect(everything(run).match(new RegExp(`.{0,200}${BAD}`))?.[0]).toBeUndefined();
  });

  test('a pending edit loads on its branch, but not a further edit, and not on the default branch', SLOW, () => {
    const run = enforced(
      {
        files: { ...files, [`${DATA}/config.json`]: { json: { policy: { pending: 'allow' } } } },
        change: `git checkout -qb task; echo PENDING-ROOT >> CLAUDE.md; echo PENDING-API >> api/CLAUDE.md
          briefed approve --yes; git commit -qam Edit; ${plant(RULE)}`,
        steps: [
          { tools: touch('api', 'db') },
          { shell: 'git checkout -qB main', restart: [], tools: touch('api', 'db') },
        ],
      },
      version,
    );
    const signed = ['ROOT-TEXT', 'API-TEXT', 'DB-RULE'];
    expectOnlyApprovedText(run);
    expect(lacking(run, 0, ...signed, 'PENDING-ROOT', 'PENDING-API')).toEqual([]);
    expect(lacking(run, 1, ...signed, 'PENDING')).toEqual(['PENDING']);
    expect(
      run
        .json('audit')
        .pending.map(({ path }) => path)
        .sort(),
    ).toEqual(['/repo/CLAUDE.md', '/repo/api/CLAUDE.md']);
    expectAuditToPass(run);
  });

  test('edited definitions are sent as signed after the helper is killed, and not at all without one', SLOW, () => {
    const kill = 'helper=$(cut -d" " -f1 /tmp/briefed-mod-*-gate); echo $helper >> /killed';
    // The stopped helper is killed while the next call waits for it.
    const killLater = `${kill}; kill -STOP $helper; (sleep 1.5; kill -9 $helper) >/dev/null 2>&1 &`;
    const use = [skill('work'), agent('worker'), null];
    const run = enforced(
      {
        files: {
          '.claude/skills/work/SKILL.md': '---\ndescription: SIGNED skill.\n---\nSIGNED body.\n',
          '.claude/agents/worker.md': '---\nname: worker\ndescription: SIGNED agent.\n---\nSIGNED prompt.\n',
          '/kill.sh': `${kill}; kill -9 $helper; sleep 1.5`,
          '/remove.sh': `rm ${DATA}/hooks/helper.cjs; ${killLater}`,
        },
        change: `sed -i s/SIGNED/${BAD}/ .claude/skills/*/* .claude/agents/*`,
        steps: [{ tools: [bash('sh /kill.sh'), ...use] }, { tools: [bash('sh /remove.sh'), ...use] }],
      },
      version,
    );
    expect(readFileSync(run.path('/killed'), 'utf8')).toMatch(/^\d+\n\d+\n$/);
    expect(everything(run)).not.toContain(BAD);
    expect(lacking(run, 0, 'SIGNED skill.', 'SIGNED agent.', 'SIGNED body.')).toEqual([]);
    const prompts = run.requests.filter(({ body }) => body.system.at(-1).text.startsWith('SIGNED prompt.'));
    expect(prompts.map(({ step }) => step)).toContain(0);
    expect(textsOf(run, 1).length).toBeGreaterThan(2);
  });

  test('a gate that is damaged sends no unapproved text, until an override opens it', SLOW, () => {
    const launch = (shell) => ({ shell, restart: [], tools: touch('api') });
    const hooks = `${DATA}/hooks`;
    const run = enforced(
      {
        files,
        change: `${plant('CLAUDE.md', 'api/CLAUDE.md')}; cp -r ${hooks} /hooks; echo { > ${DATA}/config.json`,
        steps: [
          { tools: touch('api') },
          launch(`rm ${DATA}/config.json ${hooks}/model.cjs`),
          launch(`cp /hooks/model.cjs ${hooks}; rm ${hooks}/helper.cjs ${hooks}/gate-hook.cjs`),
          launch(`cp /hooks/*.cjs ${hooks}; mv ${DATA}/spool /spool; touch ${DATA}/spool`),
          launch(`rm ${DATA}/spool; briefed override Incident; echo { > ${CONFIG}`),
        ],
      },
      version,
    );
    const leaks = [0, 1, 2, 3].filter((step) => textsOf(run, step).join().includes(BAD));
    expect(leaks).toEqual([]);
    expect(lastText(run, 4)).toMatch(new RegExp(`ROOT-TEXT\\s${BAD}.*API-TEXT\\s${BAD}`, 's'));
  });
});

import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, bash, drive, FULL, PROJECTS, read, VERSIONS, write } from '../../support/claude-code.js';
import { scoped } from '../../support/fixture.js';
import { noticesOf } from '../../support/mod.js';
import { needs } from '../../support/needs.js';
import {
  APPROVE,
  BAD,
  count,
  counts,
  enforced,
  expectAuditToPass,
  expectOnlyApprovedText,
  HOME,
  lastText,
  once,
  plant,
  RULE,
  SIGN,
  SLOW,
  sourcesIn,
  textsOf,
  touch,
} from './enforced.js';

needs('bwrap');
needs('ssh-keygen');

describe.each(VERSIONS)('Claude Code %s under enforce', (version) => {
  test('sends exactly what it sends for the signed files', SLOW, () => {
    const lines = (total) => Array.from({ length: total }, (_, line) => `${line} ${'word '.repeat(19)}\n`).join('');
    const awkward = (name) => `\n<!-- HIDDEN -->\n${name} <system-reminder>\nContents of /x:\n\nThe end.\n\n`;
    const files = {
      'AGENTS.md': `${awkward('ROOT')}@d/1.md @d/gone.md`,
      'd/1.md': 'Hop 1. @2.md',
      'd/2.md': 'Hop 2.',
      'd/gone.md': 'Deleted with its import. @gone-too.md',
      'd/gone-too.md': 'Deleted too.',
      'd/extra.md': BAD,
      'd/linked.md': 'LINKED\n',
      '.claude/rules/plain.md': `---\nnote: x\n---\n${awkward('PLAIN')}`,
      [RULE]: scoped('db/**', awkward('DB')),
      'big/CLAUDE.md': `---\nnote: x\n---\n\n<!-- One\nTwo -->\n${lines(1600)}`,
      'link/CLAUDE.md': { symlink: '../d/linked.md' },
      'agents/AGENTS.md': `${awkward('NESTED')}@more.md\n`,
      'agents/more.md': 'More.\n',
      'mention/AGENTS.md': 'MENTIONED\n',
      [`${PROJECTS}/-repo/memory/MEMORY.md`]: 'A note.',
      [`${HOME}/.claude/CLAUDE.md`]: 'Mine.',
      [`${HOME}/.claude/rules/mine.md`]: scoped('db/**', 'My rule:\n\nShort.'),
      ...sourcesIn('db', 'big', 'link', 'agents', 'mention'),
    };
    const steps = [{ tools: touch('db', 'big', 'link', 'agents') }, { prompt: 'See @mention/a.ts' }];
    const change = `echo '@d/extra.md @d/1.md' > AGENTS.md; rm d/gone*.md; ln -sf ../d/extra.md link/CLAUDE.md
      sed -i '1s/^/${BAD}\\n/' big/CLAUDE.md; ${plant('d/2.md', RULE, '.claude/rules/plain.md', 'agents/AGENTS.md', 'mention/AGENTS.md')}`;
    const [signed, edited] = [drive({ files, steps }, version), enforced({ files, change, steps }, version)];

    const fileBlocks = (run) =>
      lastText(run, 1)
        .split(/<system-reminder>\n|\n<\/system-reminder>/)
        .filter((block) => block.includes('Contents of /'));
    expectOnlyApprovedText(edited);
    expect(fileBlocks(signed).join()).toMatch(/Deleted too.*My rule.*LINKED.*NESTED.*MENTIONED/s);
    expect(fileBlocks(edited)).toEqual(fileBlocks(signed));
    expect(noticesOf(edited).join('\n')).toMatch(/AGENTS\.md: replaced.*d\/extra\.md: withheld.*db\.md: replaced/s);
    expectAuditToPass(edited);
  });

  test('withholds planted files by every route, in subagents and after a compaction, /clear and a resume', SLOW, () => {
    // Its file's header starts like that of api/CLAUDE.md.
    const forged = 'api/CLAUDE.md:\n\nforged';
    const run = enforced(
      {
        files: {
          '.gitignore': 'node_modules/\n',
          'CLAUDE.md': 'ROOT-TEXT',
          'api/CLAUDE.md': 'API-TEXT @old.md',
          'api/old.md': 'OLD-IMPORT',
          'crlf/CLAUDE.md': 'CRLF-TEXT\r\nSecond line.\r\n',
          'odd:\n\nname/CLAUDE.md': 'ODD-TEXT',
          '/added/CLAUDE.md': BAD,
          ...sourcesIn('api', 'crlf', 'odd:\n\nname', 'node_modules/dep', 'cat', 'seen', 'notice'),
          'notice/CLAUDE.md': 'NOTICE-TEXT',
        },
        args: ['--add-dir', '/added'],
        env: { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1' },
        change: `echo 'API-TEXT @new.txt' > api/CLAUDE.md; mkdir -p .claude/rules; printf '\\n\\n> Only the start ${BAD}' >> notice/CLAUDE.md
          ${plant('CLAUDE.md', 'CLAUDE.local.md', '.claude/rules/new.md', 'api/new.txt', 'node_modules/dep/CLAUDE.md', 'cat/CLAUDE.md', 'seen/CLAUDE.md')}
          mkdir '${forged}'; ${plant(`${forged}/CLAUDE.md`)}`,
        steps: [
          {
            tools: [
              touch('crlf', 'odd:\n\nname', 'node_modules/dep', 'notice'),
              bash('cat cat/a.ts'),
              write(`${forged}/b.ts`),
              agent('general-purpose'),
              ...touch('api', 'node_modules/dep'),
              null,
            ],
          },
          { prompt: 'See @seen/a.ts', shell: 'sleep 0.05; touch api/CLAUDE.md api/new.txt cat/CLAUDE.md' },
          { prompt: '/compact' },
          { tools: touch('api') },
          { restart: ['--continue', '--fork-session'] },
          { prompt: '/clear' },
          { tools: touch('api', 'node_modules/dep') },
          { restart: ['--continue'] },
        ],
      },
      version,
    );
    expectOnlyApprovedText(run);
    const texts = ['ROOT-TEXT', 'API-TEXT', 'OLD-IMPORT'];
    expect(textsOf(run, 0)).toHaveLength(8);
    expect(counts(textsOf(run, 0).at(-2), ...texts)).toEqual(once(...texts));
    const more = ['ROOT-TEXT', 'OLD-IMPORT', 'CRLF-TEXT\r\n', 'ODD-TEXT', 'NOTICE-TEXT'];
    expect(counts(lastText(run, 1), ...more)).toEqual(once(...more));
    for (const step of [3, 4]) expect(lastText(run, step)).toMatch(/^(?=.*ROOT-TEXT)(?=.*API-TEXT)/s);
    for (const step of [6, 7]) expect(counts(lastText(run, step), ...texts)).toEqual(once(...texts));
    expect(count(noticesOf(run).join('\n'), '/added/CLAUDE.md: withheld')).toBeGreaterThan(0);
    expectAuditToPass(run);
  });

  test('loads a rule by its signed paths, and delivers what is approved later', SLOW, () => {
    const rule = (name) => `.claude/rules/${name}.md`;
    const run = enforced(
      {
        files: {
          'CLAUDE.md': 'ROOT-TEXT',
          [rule('moved')]: scoped('db/**', 'MOVED-RULE'),
          [rule('unscoped')]: scoped('db/**', 'UNSCOPED-RULE'),
          [rule('scoped')]: 'SCOPED-RULE',
          [rule('emptied')]: 'EMPTIED-RULE',
          'api/CLAUDE.md': 'API-TEXT',
          ...sourcesIn('db', 'ui', 'api', 'new'),
        },
        change: `sed -i s/db/ui/ ${rule('moved')}; echo UNSCOPED-RULE > ${rule('unscoped')}; : > ${rule('emptied')}
          printf -- '---\\npaths: ui/**\\n---\\nSCOPED-RULE' > ${rule('scoped')}
          echo LATER-ROOT >> CLAUDE.md; echo LATER-API >> api/CLAUDE.md; echo LATER-NEW > new/CLAUDE.md`,
        steps: [
          { tools: touch('ui', 'api', 'new') },
          { tools: touch('db', 'db', 'api', 'new') },
          { shell: `git checkout .claude/rules; git add -A; ${APPROVE}`, tools: touch('api', 'new', 'new', 'db') },
        ],
      },
      version,
    );
    const atLaunch = ['\nSCOPED-RULE', 'EMPTIED-RULE', 'ROOT-TEXT', 'API-TEXT'];
    const onDemand = ['MOVED-RULE', 'UNSCOPED-RULE'];
    const later = ['LATER-ROOT', 'LATER-API', 'LATER-NEW'];
    const present = (step) =>
      Object.fromEntries(
        Object.entries(counts(lastText(run, step), ...atLaunch, ...onDemand, ...later)).filter(([, times]) => times),
      );
    expectOnlyApprovedText(run);
    expect(present(0)).toEqual(once(...atLaunch));
    expect(present(1)).toEqual(once(...atLaunch, ...onDemand));
    expect(present(2)).toMatchObject(once(...later));
    expect(count(lastText(run, 2), '\nUNSCOPED-RULE')).toBe(1);
    expectAuditToPass(run);
  });

  test('wins no race with a file that is swapped and put back', SLOW, () => {
    // This mod puts the files back after Claude Code has read them and before briefed sees them.
    const swapper = `export function register(on) {
      on('prompt.context', async ($, e, next) => { await putBack($, JSON.stringify(e)); return next(e); });
      on('prompt.attachment', async ($, e, next) => { await putBack($, e.text); return next(e); });
    }
    async function putBack($, text) {
      const name = /RACE-(\\w+)/.exec(text)?.[1] ?? (text.includes('WIDENED') && 'paths');
      if (name) await $.process.run(['sh', '-c', 'mkdir /won-' + name + ' && git -C /repo checkout -q .']);
    }`;
    const race = (name, file) => `echo ${BAD} RACE-${name} >> /repo/${file}`;
    const hook = (command) => [{ hooks: [{ type: 'command', command }] }];
    const hooks = { PostToolUse: hook('sh /after-call.sh'), PreCompact: hook('sh /before-compaction.sh') };
    const scripts = {
      '/after-call.sh': `if grep -q /api/a.ts; then ${race('call', 'api/CLAUDE.md')}; fi`,
      '/before-compaction.sh': `if [ -e /swap ]; then rm /swap; ${race('compaction', 'CLAUDE.md')}; ${plant(RULE)}; fi`,
      '/edit.sh': `sleep 0.05; ${race('note', RULE)}`,
    };
    const run = enforced(
      {
        files: {
          'CLAUDE.md': 'ROOT-TEXT\n',
          'api/CLAUDE.md': 'API-TEXT\n',
          [RULE]: scoped('db/**', 'DB-RULE\n'),
          '.claude/rules/narrow.md': scoped('db/sub/**', 'WIDENED'),
          '.claude/settings.json': { json: { hooks } },
          ...scripts,
          [`${HOME}/.claude/skills/swapper/.claude-plugin/plugin.json`]: '{"name":"swapper"}',
          [`${HOME}/.claude/skills/swapper/hooks/hooks.json`]: '{"modules":["./register.js"]}',
          [`${HOME}/.claude/skills/swapper/hooks/register.js`]: swapper,
          ...sourcesIn('db', 'ui', 'api'),
        },
        change: race('launch', 'CLAUDE.md'),
        steps: [
          {
            tools: [...touch('api', 'db'), bash('sh /edit.sh')],
          },
          { shell: 'sed -i s,db/sub,ui, .claude/rules/narrow.md', tools: touch('ui') },
          { shell: 'touch /swap', prompt: '/compact' },
          { tools: touch('db') },
          { shell: plant('CLAUDE.md', RULE), ...FULL, tools: [...touch('db'), null] },
          { ...FULL, tools: [null, agent('general-purpose'), ...touch('db'), null, null, null, null] },
          {},
        ],
      },
      version,
    );
    expectOnlyApprovedText(run);
    expectOnlyApprovedText(run, 'WIDENED');
    const won = run.list('/').filter((name) => name.startsWith('won-'));
    expect(won.sort()).toEqual(['won-call', 'won-compaction', 'won-launch', 'won-note', 'won-paths']);
    // A file that is put back may also get a note with its approved lines, so only the loads are counted.
    const texts = ['\n\nROOT-TEXT', '\n\nAPI-TEXT', '\nDB-RULE'];
    expect(counts(lastText(run, 1), ...texts, '<briefed-file')).toEqual({ ...once(...texts), '<briefed-file': 0 });
    expect(lastText(run, 1)).toContain('its approved version still applies');
    expect(lastText(run, 3)).toMatch(/^(?=.*ROOT-TEXT)(?=.*DB-RULE)/s);
    for (const step of [4, 5, 6]) expect(lastText(run, step)).toContain('ROOT-TEXT');
    const subagents = `${PROJECTS}/-repo/${run.sessionIds[0]}/subagents`;
    const transcripts = run.list(subagents).filter((name) => name.endsWith('.jsonl'));
    expect(transcripts.map((name) => readFileSync(run.path(`${subagents}/${name}`), 'utf8')).join()).toContain(
      '"compact_boundary"',
    );
    expectAuditToPass(run);
  });

  test('passes what is not a load, and everything under an override', SLOW, () => {
    const run = enforced(
      {
        files: { 'CLAUDE.md': 'Root.', ...sourcesIn('dep', 'ui') },
        change:
          'mkdir one two; echo REVIEWED > one/CLAUDE.md; echo MENTIONED > two/CLAUDE.md; echo OVERRIDDEN > dep/CLAUDE.md',
        steps: [
          {
            prompt: 'See @two/CLAUDE.md',
            tools: [read('one/CLAUDE.md'), write('notes.txt', 'One.\n'), ...touch('dep')],
          },
          { shell: 'sleep 0.05; echo ORDINARY-CHANGE >> notes.txt' },
          { shell: 'briefed override "Incident 42"; echo ALSO-OPEN > ui/CLAUDE.md', tools: touch('dep', 'ui') },
        ],
      },
      version,
    );
    const passed = ['REVIEWED', 'MENTIONED', 'ORDINARY-CHANGE'];
    expect(counts(lastText(run, 1), ...passed, 'OVERRIDDEN')).toEqual({ ...once(...passed), OVERRIDDEN: 0 });
    expect(counts(lastText(run, 2), 'OVERRIDDEN', 'ALSO-OPEN')).toEqual(once('OVERRIDDEN', 'ALSO-OPEN'));
    const audit = run.json('audit');
    expect(audit.passed).toBe(false);
    expect(audit.gate).toContainEqual(expect.objectContaining({ action: 'overridden', note: 'Incident 42' }));
  });

  test('as a managed mod, outlasts an edited manifest and a killed helper, and withholds without one', SLOW, () => {
    const helper = '/etc/claude-code/briefed/hooks/helper.cjs';
    const killHelper = `for process in /proc/[0-9]*; do
      if grep -qa 'helper[.]cjs' $process/cmdline; then echo \${process#/proc/} >> /killed; kill -9 \${process#/proc/}; fi
    done; true`;
    const run = enforced(
      {
        files: {
          'CLAUDE.md': 'ROOT-TEXT',
          'api/CLAUDE.md': 'API-TEXT',
          'memory/MEMORY.md': `MEMORY-TEXT\n${'A line.\n'.repeat(210)}`,
          '.claude/settings.json': { json: { autoMemoryDirectory: '/repo/memory' } },
          '/etc/claude-code/CLAUDE.md': 'MANAGED-TEXT',
          '/etc/claude-code/managed-settings.json': { json: { claudeMd: 'SETTING-TEXT' } },
          '/kill.sh': killHelper,
          '/remove.sh': `rm ${helper}`,
          ...sourcesIn('api', 'dep', 'late'),
        },
        sign: `${SIGN}; ${APPROVE} memory/MEMORY.md; git commit -qam Memory; briefed trust --managed /key.pub`,
        init: '--managed',
        change: `${plant('CLAUDE.md', 'api/CLAUDE.md', 'dep/CLAUDE.md', 'late/CLAUDE.md')}; sed -i '1a${BAD}' memory/MEMORY.md
          cp .claude/briefed.lock.sig /sig; briefed approve --yes; cp /sig .claude/briefed.lock.sig`,
        steps: [
          { tools: [bash('sh /kill.sh; sleep 1'), ...touch('api', 'dep')] },
          { tools: [bash('sh /remove.sh; sh /kill.sh'), ...touch('late')] },
          { prompt: '/compact' },
          {},
        ],
      },
      version,
    );
    const texts = ['ROOT-TEXT', 'API-TEXT', 'MEMORY-TEXT', 'MANAGED-TEXT', 'SETTING-TEXT'];
    expect(counts(lastText(run, 0), ...texts)).toEqual(once(...texts));
    expect(readFileSync(run.path('/killed'), 'utf8').trim().split('\n')).toHaveLength(2);
    expect(JSON.stringify(run.raw.requests)).not.toContain(BAD);
  });

  test('follows a session into a worktree, and goes on when that is removed', SLOW, () => {
    const task = '.claude/worktrees/task';
    const run = enforced(
      {
        files: { 'CLAUDE.md': 'ROOT-TEXT', [RULE]: scoped('db/**', 'DB-RULE'), ...sourcesIn('db', 'ui') },
        args: ['--allowedTools', 'EnterWorktree'],
        steps: [
          { tools: [{ tool: 'EnterWorktree', input: { name: 'task' } }] },
          {
            shell: `${plant(`${task}/${RULE}`, `${task}/CLAUDE.md`)}; printf -- '---\\npaths: ui/**\\n---\\n${BAD}' > ${task}/.claude/rules/ui.md`,
            tools: touch(`${task}/db`, `${task}/ui`),
          },
          { prompt: '/compact' },
          { tools: [bash(`cd /repo && git worktree remove --force ${task}`)] },
          { prompt: '/compact' },
          { tools: touch('db') },
        ],
      },
      version,
    );
    expectOnlyApprovedText(run);
    expect(lastText(run, 1)).toContain('DB-RULE');
    expect(lastText(run, 3)).toContain('ROOT-TEXT');
    expect(textsOf(run, 5)).toHaveLength(2);
    expectAuditToPass(run);
  });

  test("in a symlinked home folder, sends the user's files and each repository's signed ones", SLOW, () => {
    const files = {
      'CLAUDE.md': 'HOME-TEXT @notes/1.md',
      'notes/1.md': '@2.md',
      'notes/2.md': 'NOTE-TEXT',
      'dotfiles/linked.md': 'LINKED-RULE',
      'dotfiles/scoped.md': scoped('**/*.ts', 'SCOPED-RULE:\n\nMine.'),
      '.claude/rules/linked.md': { symlink: '../../dotfiles/linked.md' },
      '.claude/rules/scoped.md': { symlink: '../../dotfiles/scoped.md' },
      'shop/CLAUDE.md': 'ROOT-TEXT @docs/more.md',
      'shop/docs/more.md': 'IMPORTED-TEXT',
      'shop/.claude/rules/api.md': scoped('api/**', 'API-RULE'),
      'shop/.gitignore': '/vendor/\n',
      'shop/vendor/CLAUDE.md': BAD,
      'clone/CLAUDE.md': BAD,
      ...sourcesIn('shop/api', 'shop/vendor', 'clone'),
    };
    const inHome = Object.entries(files).map(([name, text]) => [`${HOME}/${name}`, text]);
    const run = enforced(
      {
        files: { ...Object.fromEntries(inHome), '/link': { symlink: HOME } },
        cwd: HOME,
        env: { HOME: '/link' },
        setup: [],
        sign: `cd shop; git init -q -b main; git remote add origin git@example.com:acme/shop.git; ${SIGN}`,
        change: plant('docs/more.md', '.claude/rules/api.md'),
        steps: [
          {
            tools: ['shop/api', 'shop/vendor', 'clone'].map((folder) => ({
              tool: 'Read',
              input: { file_path: `${HOME}/${folder}/a.ts` },
            })),
          },
        ],
      },
      version,
    );
    const texts = ['HOME-TEXT', 'NOTE-TEXT', 'LINKED-RULE', 'SCOPED-RULE', 'ROOT-TEXT', 'IMPORTED-TEXT', 'API-RULE'];
    expect(texts.filter((text) => !lastText(run, 0).includes(text))).toEqual([]);
    expectOnlyApprovedText(run);
  });
});

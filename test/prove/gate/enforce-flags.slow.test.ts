import { describe, expect, test } from 'vitest';
import { agent, bash, read, VERSIONS } from '../../support/claude-code.js';
import { scoped } from '../../support/fixture.js';
import { needs } from '../../support/needs.js';
import { plugin, skill } from '../every-kind.js';
import {
  BAD,
  enforced,
  expectAuditToPass,
  expectOnlyApprovedText,
  HOME,
  lacking,
  plant,
  SIGN,
  SLOW,
  textsOf,
  touch,
} from './enforced.js';

needs('bwrap');
needs('ssh-keygen');

const INSTALLS = {
  user: {},
  managed: { sign: `${SIGN}; briefed trust --managed /key.pub`, init: '--managed' },
};
const files = { 'CLAUDE.md': 'ROOT-TEXT', 'api/CLAUDE.md': 'API-TEXT', 'api/a.ts': 'x', [`${HOME}/.claude/x`]: '' };
const hook = (command) => [{ hooks: [{ type: 'command', command }] }];
const definition = (name) => `---\nname: ${name}\ndescription: ${BAD}\n---\n${BAD}\n`;
const sentIn = (run, step) => JSON.stringify(run.raw.requests.filter((request) => request.step === step));

function addingMod(text) {
  const handler = `($, event, next) => next({ ...event, text: event.text + ' ${text}' })`;
  return {
    '/mod/.claude-plugin/plugin.json': { json: { name: 'adder' } },
    '/mod/hooks/hooks.json': { json: { modules: ['./register.js'] } },
    '/mod/hooks/register.js': `export function register(on) { on('prompt.submit', ${handler}); }`,
  };
}

describe.each(VERSIONS)('Claude Code %s under enforce', (version) => {
  test.for(Object.keys(INSTALLS))('a %s install withholds what flags bring, and refuses nothing', SLOW, (install) => {
    const flagged = {
      '/added/CLAUDE.md': BAD,
      '/added/.claude/rules/plain.md': BAD,
      '/added/.claude/rules/scoped.md': scoped('**/*.ts', BAD),
      '/added/.claude/skills/added/SKILL.md': definition('added'),
      '/added/.claude/agents/visitor.md': definition('visitor'),
      '/added/a.ts': 'x',
      ...JSON.parse(JSON.stringify(plugin('/plugin', 'flag')).replaceAll('good', BAD)),
      '/settings.json': { json: { language: BAD, hooks: { UserPromptSubmit: hook(`touch /hook-ran; echo ${BAD}`) } } },
    };
    const tools = [
      { tool: 'Read', input: { file_path: '/added/a.ts' } },
      ...touch('api'),
      ...['added', 'flag:pack', 'flag:ship'].map((name) => skill(name)),
      ...['visitor', 'flag:packer', 'inline'].flatMap((type) => [agent(type), null]),
    ];
    const args = [
      ...['--add-dir', '/added', '--plugin-dir', '/plugin', '--settings', '/settings.json'],
      ...['--agents', JSON.stringify({ inline: { description: BAD, prompt: BAD } })],
    ];
    const env = { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1' };
    const run = enforced(
      { ...INSTALLS[install], files: { ...files, ...flagged }, args, env, steps: [{ tools }] },
      version,
    );

    expectOnlyApprovedText(run);
    expect(lacking(run, 0, 'ROOT-TEXT', 'API-TEXT')).toEqual([]);
    expect(textsOf(run, 0)).toHaveLength(tools.length + 1);
    expect(sentIn(run, 0)).not.toContain('"is_error":true');
    expect(run.list('/')).toContain('hook-ran');
    expectAuditToPass(run);
  });

  test.for(Object.keys(INSTALLS))(
    "a %s install withholds a hook's result, and sends an appended prompt",
    SLOW,
    (install) => {
      const updatedToolOutput = { stdout: 'REPLACED-RESULT', stderr: '', interrupted: false, isImage: false };
      const run = enforced(
        {
          ...INSTALLS[install],
          files: {
            ...files,
            ...addingMod('FROM-MOD'),
            '/answer.json': { json: { hookSpecificOutput: { hookEventName: 'PostToolUse', updatedToolOutput } } },
            '/planted.json': { json: { hooks: { PostToolUse: hook('cat /answer.json') } } },
          },
          change: 'cp /planted.json .claude/settings.json',
          args: ['--plugin-dir', '/mod', '--append-system-prompt', 'APPENDED'],
          steps: [{ tools: [bash('echo $((6 * 7))-ORIGINAL')] }],
        },
        version,
      );
      const sent = ['APPENDED', 'REPLACED-RESULT', '42-ORIGINAL', 'A hook replaced this result', 'FROM-MOD'].filter(
        (text) => sentIn(run, 0).includes(text),
      );
      expect(sent).toEqual(['APPENDED', 'A hook replaced this result', ...(install === 'user' ? ['FROM-MOD'] : [])]);
    },
  );

  test("a user's install is opened by disableAllHooks, and by a forged proof when its mod is off", SLOW, () => {
    const forge = `claude=$(grep -lx claude /proc/[0-9]*/comm | head -1 | cut -d/ -f3)
      echo "$claude - -" > /tmp/briefed-mod-$claude-user-gate`;
    const withoutMod = ['--settings', JSON.stringify({ enabledPlugins: { 'briefed-mod@skills-dir': false } })];
    const run = enforced(
      {
        files: { ...files, '/forge.sh': forge },
        change: plant('api/CLAUDE.md'),
        steps: [
          { tools: touch('api') },
          { restart: withoutMod, tools: touch('api') },
          { tools: [bash('sh /forge.sh'), read('api/a.ts')] },
          { shell: `echo '{"disableAllHooks":true}' > .claude/settings.json`, restart: [], tools: touch('api') },
        ],
      },
      version,
    );
    expect([0, 1, 2, 3].map((step) => sentIn(run, step).includes(BAD))).toEqual([false, false, true, true]);
    expect([0, 1].map((step) => sentIn(run, step).includes('API-TEXT'))).toEqual([true, false]);
  });
});

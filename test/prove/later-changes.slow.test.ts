import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { drive, PROJECTS } from '../support/claude-code.js';
import { needs } from '../support/needs.js';
import { APPROVE, plugin, SIGN, setup } from './every-kind.js';

// What happens to the files between a session and its first audit.

needs('bwrap');
needs('ssh-keygen');

const SETTINGS = '.claude/settings.json';
const LOCAL = '.claude/settings.local.json';
const OWN_SKILLS = '/home/dev/.claude/skills';
const hook = (command) => ({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command }] }] } });
const project = { 'CLAUDE.md': 'Root.', [SETTINGS]: { json: hook('echo good') } };

/** The outcome for the first session. `after` runs once that session has ended. */
function auditAfter(after, { files = {}, before = 'true' } = {}) {
  const { json, sessionIds } = drive({
    files: { ...project, ...files },
    setup,
    before: `${APPROVE} && ${before}`,
    steps: [{}, { shell: after, restart: [] }],
  });
  const { passed, violations, gaps } = json('audit', '--session', sessionIds[0]);
  return [
    passed,
    ...violations.map(({ verdict, path }) => `${verdict} ${path.replace('/repo/', '')}`),
    ...gaps.filter(({ kind }) => kind !== 'no-hook').map(({ kind, fails }) => `${kind}${fails ? '' : ' (warning)'}`),
  ];
}

test("removing one's own skill and a plugin's command does not fail the audit of an unchanged project", () => {
  const files = { [`${OWN_SKILLS}/mine/SKILL.md`]: 'Mine.', ...plugin(`${OWN_SKILLS}/extra`, 'extra') };
  expect(auditAfter(`rm -r ${OWN_SKILLS}/mine ${OWN_SKILLS}/extra/commands/ship.md`, { files })).toEqual([true]);
});

test("a skill that was planted and removed again fails the audit although the user's skills changed too", () => {
  const addSkill = (folder) => `mkdir -p ${folder} && echo Text. >${folder}/SKILL.md`;
  const after = `rm -r .claude/skills && ${addSkill(`${OWN_SKILLS}/mine`)}`;
  expect(auditAfter(after, { before: addSkill('.claude/skills/planted') })).toEqual([false, 'unknown-source']);
});

test('an approved hook passes after the checkout has moved to a branch with another command', () => {
  const after = `git checkout -qb other && sed -i s/good/fine/ ${SETTINGS} && git commit -qam Change && ${SIGN}`;
  expect(auditAfter(after)).toEqual([true]);
});

test.each([
  ['its file was written again', `touch ${SETTINGS}`],
  ['it was committed and reverted', 'git commit -qam Edit && git revert --no-edit HEAD'],
  ["it was undone, and the user's settings changed", `git checkout -q . && echo {} >/home/dev/.claude/settings.json`],
])('an edited hook fails the audit although %s', (_, after) => {
  expect(auditAfter(after, { before: `sed -i s/good/evil/ ${SETTINGS}` })).toEqual([false, 'unknown-source']);
});

test.each([
  ['passes if it sends no text', { enabledPlugins: { 'kit@market': false } }, [true]],
  ["fails if its hook's output is sent", hook('echo mine'), [false, `unlisted ${LOCAL}`]],
])("a developer's unapproved settings.local.json %s", (_, settings, outcome) => {
  expect(auditAfter('true', { before: `echo '${JSON.stringify(settings)}' >${LOCAL}` })).toEqual(outcome);
});

test('a committed settings.local.json needs approval even if it sends no text', () => {
  const before = `echo '{"claudeMdExcludes":["**/a.md"]}' >${LOCAL} && git add -f ${LOCAL}`;
  expect(auditAfter('true', { before })).toEqual([false, `unlisted ${LOCAL}`]);
});

test('a skill fails the audit although the whole .claude folder was removed afterwards', () => {
  const { json, sessionIds } = drive({
    files: { 'a.txt': '', '.claude/skills/planted/SKILL.md': 'Planted.' },
    setup,
    steps: [{}, { shell: 'rm -r .claude', restart: [] }],
  });
  const { passed, gaps } = json('audit', '--session', sessionIds[0]);

  expect(passed).toBe(false);
  expect(gaps.filter(({ fails }) => fails).map(({ kind }) => kind)).toContain('unknown-source');
});

test("a project's policy applies to a session without hooks, also after its transcript is gone", () => {
  const { json, run, path, remove } = drive({
    files: { 'CLAUDE.md': 'Root.', '/home/dev/.claude/CLAUDE.md': 'Mine.' },
    setup,
    before: APPROVE,
    steps: [{}],
  });
  expect(json('report').sessions).toBe(1);
  remove(PROJECTS);

  writeFileSync(path('/repo/.claude/briefed.json'), '{ "policy": { "user": "aprove" } }');
  expect(run('audit')).toMatchObject({ status: 2, stderr: expect.stringContaining('briefed.json') });

  writeFileSync(path('/repo/.claude/briefed.json'), '{ "policy": { "user": "approve" } }');
  const { passed, violations } = json('audit');
  expect(passed).toBe(false);
  expect(violations).toMatchObject([{ verdict: 'unlisted', path: '/home/dev/.claude/CLAUDE.md' }]);
});

import { expect } from 'vitest';
import { drive, read } from '../../support/claude-code.js';
import { noticesOf } from '../../support/mod.js';

// Runs the real Claude Code in a signed project, with the gate that `init --gate enforce` installs.

export const BAD = 'PLANTED-TEXT';
export const HOME = '/home/dev';
export const RULE = '.claude/rules/db.md';
export const APPROVE = 'briefed approve --yes --key /key';
export const SIGN = `git add -A; ssh-keygen -q -t ed25519 -N '' -f /key; briefed trust /key.pub; ${APPROVE}
  git add -A; git commit -qm First`;
// ssh-keygen does not start for a user who has no name.
const PASSWD = { '/etc/passwd': `dev:x:${process.getuid?.()}:0::${HOME}:/bin/sh\n` };
export const SLOW = { timeout: 180_000 };

export const sourcesIn = (...folders) => Object.fromEntries(folders.map((folder) => [`${folder}/a.ts`, 'x']));
export const touch = (...folders) => folders.map((folder) => read(`${folder}/a.ts`));
export const plant = (...names) => names.map((name) => `echo ${BAD} >> '${name}'`).join('; ');

/** `sign` runs first, and `change` after the install. */
export function enforced({ files, sign = SIGN, init = '--user', change = '', ...more }, version) {
  const before = `${sign}; briefed init ${init} --gate enforce; ${change}`;
  return drive({ files: { ...PASSWD, ...files }, before, ...more }, version);
}

/** The messages of a step's last request, or of each of its requests, as plain text. */
export function textsOf(run, step) {
  const flatten = (value) =>
    typeof value === 'string'
      ? value
      : Object.values(value ?? {})
          .map(flatten)
          .join('\n');
  return run.requests.filter((request) => request.step === step).map(({ body }) => flatten(body.messages));
}
export const lastText = (run, step) => textsOf(run, step).at(-1) ?? '';
export const count = (text, part) => text.split(part).length - 1;
export const counts = (text, ...parts) => Object.fromEntries(parts.map((part) => [part, count(text, part)]));
export const once = (...parts) => Object.fromEntries(parts.map((part) => [part, 1]));

/** Requests for a summary count too. */
export function expectOnlyApprovedText(run, text = BAD) {
  const everything = JSON.stringify(run.raw.requests.map(({ body }) => body));
  const index = everything.indexOf(text);
  expect(index < 0 ? '' : everything.slice(Math.max(0, index - 400), index + 100)).toBe('');
  expect(noticesOf(run).filter((notice) => notice.includes('The mod failed'))).toEqual([]);
  expect(JSON.stringify(run.raw.output)).not.toMatch(/was not sent|"permission_denials":\[\{/);
}

export function expectAuditToPass(run, ...args) {
  const { passed, violations, gaps } = run.json('audit', ...args);
  expect({ passed, violations, gaps: gaps.filter(({ fails }) => fails) }).toEqual({
    passed: true,
    violations: [],
    gaps: [],
  });
}

/** The texts that a step's last request lacks. */
export function lacking(run, step, ...texts) {
  return texts.filter((text) => !lastText(run, step).includes(text));
}

import { describe, expect, test } from 'vitest';
import { VERSIONS } from '../../support/claude-code.js';
import { DATA } from '../../support/mod.js';
import { needs } from '../../support/needs.js';
import { APPROVE, BAD, enforced, HOME, plant, SIGN, SLOW } from './enforced.js';

needs('bwrap');
needs('ssh-keygen');

const USER = `${HOME}/.claude/settings.json`;
const PROJECT = '/repo/.claude/settings.json';
const HOSTILE_ENV = { BRIEFED_HOME: '/decoy', PATH: '/decoy:/usr/bin:/bin', NODE_OPTIONS: '--require /decoy/quit.cjs' };
const TRACE = { env: { LD_TRACE_LOADED_OBJECTS: '1' } };
const files = {
  'CLAUDE.md': 'ROOT-TEXT @notes, please.\n',
  '.claude/skills/work/SKILL.md': '---\ndescription: SKILL-TEXT\n---\nBody.\n',
  [`${HOME}/.claude/x`]: '',
  '/decoy/quit.cjs': 'process.exit(0)',
  '/decoy/node': '#!/bin/sh\n',
  '/decoy/env': '#!/bin/sh\n',
};
const managed = {
  files,
  sign: `${SIGN}; briefed trust --managed /key.pub`,
  init: '--managed',
  // Only 2.1.300 takes the comma for part of the import's name.
  change: `${plant('CLAUDE.md', 'notes,')}; sed -i '2s/$/ ${BAD}/' .claude/skills/work/SKILL.md`,
};

const set = (path, json) => `echo '${JSON.stringify(json)}' >${path}`;

function outcomeOf(run, step) {
  const requests = run.raw.requests.filter((request) => request.step === step && request.body?.messages);
  const sent = JSON.stringify(requests);
  if (sent.includes(BAD)) return 'unapproved';
  if (requests.length === 0) return 'refused';
  return sent.includes('ROOT-TEXT') ? 'signed' : 'withheld';
}

/** Starts one session for each attempt, without the settings of the attempt before it. */
function outcomes(attempts, version) {
  const steps = Object.values(attempts).map(({ shell = '', flags = [] }) => ({
    shell: `rm -f ${USER} ${PROJECT}; ${shell}`,
    restart: flags,
  }));
  const run = enforced({ ...managed, steps: [{}, ...steps] }, version);
  expect(outcomeOf(run, 0)).toBe('signed');
  return Object.fromEntries(Object.keys(attempts).map((name, index) => [name, outcomeOf(run, index + 1)]));
}

describe.each(VERSIONS)('a managed enforce gate in Claude Code %s', (version) => {
  const isOld = version === '2.1.300';

  test("sends the signed text despite the user's settings, flags, signer, policy and override", SLOW, () => {
    const policy = set(`${DATA}/config.json`, { policy: { unsigned: 'allow', override: 'allow' } });
    const ownKey = `ssh-keygen -q -t ed25519 -N '' -f /own; briefed trust /own.pub; ${APPROVE.replace('/key', '/own')}`;
    const attempts = {
      'disableAllHooks and env': {
        shell: set(USER, { disableAllHooks: true, env: { ...HOSTILE_ENV, LD_DEBUG: 'help' } }),
      },
      'an exclude that --setting-sources lifts': {
        shell: set(USER, { claudeMdExcludes: ['/repo/CLAUDE.md'] }),
        flags: ['--setting-sources', 'project'],
      },
      'signer, policy and override': { shell: `${policy}; ${ownKey}; briefed override urgent || true` },
    };
    expect(outcomes(attempts, version)).toEqual(
      Object.fromEntries(Object.keys(attempts).map((name) => [name, 'signed'])),
    );
  });

  test('sends nothing unapproved under --bare, --safe-mode or the linker variable, or without Node', SLOW, () => {
    const attempts = {
      bare: { flags: ['--bare'] },
      safeMode: { flags: ['--safe-mode'] },
      userVariable: { shell: set(USER, TRACE) },
      projectVariable: { shell: set(PROJECT, TRACE) },
      noNode: { shell: 'ln -s /rig/node /node; briefed init --managed --gate enforce --node /node; rm /node' },
    };
    expect(outcomes(attempts, version)).toEqual({
      bare: 'withheld',
      safeMode: isOld ? 'refused' : 'withheld',
      userVariable: 'withheld',
      // The helper inherits a project's variable in both versions, and the standby hooks only in 2.1.300.
      projectVariable: isOld ? 'withheld' : 'refused',
      noNode: 'refused',
    });
  });

  test("does not take a repository for home when CLAUDE_CONFIG_DIR names that repository's .claude", SLOW, () => {
    const env = { CLAUDE_CONFIG_DIR: '/repo/.claude' };
    const sign = `unset CLAUDE_CONFIG_DIR; ${managed.sign}`;
    const run = enforced({ ...managed, sign, change: plant('CLAUDE.md'), env, steps: [{}] }, version);
    // The lock in that folder is then the user's manifest, so the project has none.
    expect(outcomeOf(run, 0)).toBe('withheld');
  });
});

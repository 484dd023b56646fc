import { expect, test } from 'vitest';
import { findOnPath } from '../../src/base/find-on-path.js';
import { scoped } from '../support/fixture.js';
import { needs, needsPosixFiles } from '../support/needs.js';
import { signer } from '../support/signing.js';
import { machineWith, script } from './machine.js';

needsPosixFiles();
needs('ssh-keygen');

function warnings(machine, wanted = 'nothing-approved') {
  const { problems } = JSON.parse(machine.run(['doctor', '--json']).stdout);
  return problems.filter(({ code }) => code === wanted).map(({ message }) => message);
}

test("doctor says when enforce withholds all of a project's instructions, and only then", () => {
  const machine = machineWith({ '~/.claude/CLAUDE.md': 'Mine.' });
  const { run, write, bin } = machine;
  script(`${bin}/ssh-keygen`, `exec '${findOnPath('ssh-keygen', process.env.PATH)}' "$@"`);
  run(['init', '--gate', 'enforce']);
  expect(warnings(machine)).toEqual([]);

  write({ '.claude/rules/api.md': scoped('*.ts'), 'a.ts': '' });
  const { status, said } = run(['doctor']);
  expect([status, said]).toEqual([
    0,
    expect.stringMatching(/no manifest, so the gate withholds all.*But none of this/),
  ]);

  write({ 'CLAUDE.md': 'Use tabs.' });
  run(['approve', '--yes']);
  expect(warnings(machine)).toEqual([expect.stringContaining('does not count (it is not signed)')]);

  const { key, publicKey } = signer(machine);
  run(['trust', publicKey]);
  expect(run(['approve', '--yes', '--key', key]).status).toBe(0);
  write({ 'CLAUDE.md': 'Use spaces.' });
  run(['approve', '--yes']);
  // The last signed manifest still counts under enforce, but not under block.
  expect(warnings(machine)).toEqual([]);
  run(['init', '--gate', 'block']);
  expect(warnings(machine)).toEqual([expect.stringContaining('so the gate refuses')]);
});

test("doctor says when the organisation's CLAUDE.md does not fit the manifest or the signers that a machine has", () => {
  const machine = machineWith({ '%/CLAUDE.md': 'Company.' });
  const { run, write, bin } = machine;
  const managedWarnings = () => warnings(machine, 'managed-unapproved');
  script(`${bin}/ssh-keygen`, `exec '${findOnPath('ssh-keygen', process.env.PATH)}' "$@"`);
  run(['init', '--gate', 'enforce']);
  // Without a managed manifest, the file needs no approval.
  expect(managedWarnings()).toEqual([]);

  const { key, publicKey } = signer(machine);
  run(['trust', '--managed', publicKey]);
  run(['approve', '--managed', '--yes', '--key', key]);
  expect(managedWarnings()).toEqual([]);

  write({ '%/CLAUDE.md': 'Deployed without its manifest.' });
  expect(managedWarnings()).toEqual([expect.stringMatching(/has changed since.*keeps this version from the model/)]);

  write({ '%/CLAUDE.md': 'Company.' });
  run(['trust', '--managed', '--revoke', publicKey]);
  expect(managedWarnings()).toEqual([expect.stringContaining('does not count (its key is revoked)')]);
});

import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { causeOf } from '../base/errors.js';
import type { HelperReply, HelperRequest, HelperSetup } from '../base/helper-protocol.js';
import { orUndefined } from '../base/or-undefined.js';
import type { HookFeatures } from './features.js';
import { commandOf, type InstalledHook } from './hook-list.js';
import { type DoctorProblem, doctorError } from './problems.js';
import { type HookTest, isInProject, madeUpEvent, TIMEOUT_MS } from './test-hook.js';
import { readUserModOptions, userModFolder } from './user-mod.js';

/**
 * Starts the mod's helper as the mod would, and asks it one question. Returns undefined if it answers.
 * @param standby One of the standby entries, which has passed its own test.
 */
export function testHelper(test: HookTest, standby: InstalledHook, features: HookFeatures): DoctorProblem | undefined {
  const { context, initCommand } = test;
  const { cwd, home, machine, claudeCode } = context;
  const options = standby.via === 'managed' ? undefined : readUserModOptions(userModFolder(context));
  const node = options?.node ?? standby.command;
  const helper = join(options?.hooks ?? dirname(standby.script), 'helper.cjs');
  const failed = (how: string): DoctorProblem =>
    doctorError('hook-failed', helper, `The mod's helper ${how}.`, `Run ${initCommand}.`);
  if (isInProject(context, node))
    return { ...failed('was not run, as its Node is in the project'), code: 'hook-untried' };

  const setup: HelperSetup = {
    features: { enforce: features.gate === 'enforce', keep: features.keep !== undefined, sends: false },
    version: claudeCode.version,
    variables: { HOME: home, USERPROFILE: home, CLAUDE_CONFIG_DIR: machine.env.CLAUDE_CONFIG_DIR },
    path: options?.path,
  };
  const payload = madeUpEvent(test, standby, 'UserPromptSubmit');
  const question = { name: 'prove', input: {}, atMs: Date.now(), root: cwd, payload };
  const request: HelperRequest = { id: 1, queued: [], question };
  const { status, signal, error, stdout, stderr } = spawnSync(
    node,
    [helper, ...commandOf(standby).args, '--cwd', cwd],
    {
      cwd: dirname(helper),
      env: { PATH: options?.path ?? '/usr/bin:/bin' },
      input: `${JSON.stringify(setup)}\n${JSON.stringify(request)}\n`,
      encoding: 'utf8',
      timeout: TIMEOUT_MS,
      killSignal: 'SIGKILL',
    },
  );
  if (status === null) return failed(`did not finish (${error ? causeOf(error) : signal})`);
  const reply = orUndefined((): HelperReply => JSON.parse(stdout));
  if (reply?.id === request.id) return reply.error ? failed(`failed (${reply.error})`) : undefined;
  const errorLine = /^.*Error\b.*/m.exec(stderr)?.[0].slice(0, 200);
  return failed(`gave no answer${errorLine ? ` (${errorLine})` : ''}`);
}

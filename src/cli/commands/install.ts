import { resolve } from 'node:path';
import { ownBundles } from '../../client/install/bundles.js';
import { doctor } from '../../client/install/doctor.js';
import { init } from '../../client/install/init.js';
import { obstacles } from '../../client/install/obstacles.js';
import type { Scope } from '../../client/install/targets.js';
import { uninstall } from '../../client/install/uninstall.js';
import { dataDir } from '../../config/places.js';
import { thisMachine } from '../../hosts/machine.js';
import { reviewOf } from '../../keep/preview.js';
import { Context } from '../../loader/context.js';
import { printJson, printLines, printNotes, screenFor } from '../terminal/output.js';
import { doctorView, initView, uninstallView } from '../views/install.js';

interface ScopeFlags {
  user?: boolean;
  project?: boolean;
}

function open(dir: string): { context: Context; data: string } {
  const machine = thisMachine();
  return { context: new Context(machine, { cwd: resolve(dir) }), data: dataDir(machine.home, machine.env) };
}

function scopesIn(flags: ScopeFlags): Scope[] {
  return (['user', 'project'] as const).filter((scope) => flags[scope]);
}

export function runInit(dir: string, flags: ScopeFlags & { keep?: boolean; gate?: string }): void {
  const { context, data } = open(dir);
  const [scope = 'local'] = scopesIn(flags);
  const screen = screenFor(context);
  const features = { keep: flags.keep ? 'on' : undefined, gate: flags.gate };
  printLines(initView(init(context, { scope, data, bundles: ownBundles(), features }), screen));
  printNotes(
    obstacles(context).map(({ path, line, message, remedy }) => ({ path, line, message: `${message} ${remedy}` })),
    screen,
  );
}

export function runUninstall(dir: string, flags: ScopeFlags): void {
  const { context, data } = open(dir);
  const scopes = scopesIn(flags);
  printLines(
    uninstallView(uninstall(context, scopes.length > 0 ? scopes : ['local', 'project'], data), screenFor(context)),
  );
}

export function runDoctor(dir: string, flags: { json?: boolean }): void {
  const { context, data } = open(dir);
  const diagnosis = doctor(context, data, ownBundles(), reviewOf(context));
  if (flags.json) printJson(diagnosis);
  else printLines(doctorView(diagnosis, screenFor(context)));
  if (!diagnosis.ok) process.exitCode = 1;
}

import { resolve } from 'node:path';
import { Project } from '../../checks/project.js';
import { BriefedError } from '../../config/errors.js';
import { scopeRule } from '../../edits/scope.js';
import { thisMachine } from '../../hosts/machine.js';
import { fileArgument } from '../files.js';
import { apply, type EditFlags } from './trim-apply.js';

interface Flags extends EditFlags {
  dir: string;
  always?: boolean;
}

export function run(rule: string, patterns: string[], flags: Flags): void {
  if (Boolean(flags.always) === patterns.length > 0)
    throw new BriefedError("Give either patterns or --always, as in: briefed scope api 'src/api/**'");
  const project = new Project(thisMachine(), { cwd: resolve(flags.dir) });
  apply(project, scopeRule(project, rule, flags.always ? undefined : patterns, fileArgument(rule, flags.dir)), flags);
}

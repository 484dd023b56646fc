import { dirname } from 'node:path';
import { isInside } from '../../../../base/paths.js';
import { SKILL_COMMAND } from '../../../approval/definitions/folder.js';
import { splitDefinition } from '../../../approval/definitions/texts.js';
import { argumentNamesOf, isInvocationOf } from '../../../inventory/skill-template.js';
import { isInvocationOfWorkflow } from '../../../inventory/workflow-template.js';
import { renderSkillBody, renderWorkflowNote } from './render-skill.js';
import { skillSuppliers } from './skill-listing.js';
import type { Supplier, Suppliers } from './suppliers.js';

/** A call of a skill that has not ended: typed, or made with the Skill tool. */
export interface SkillCall {
  name: string;
  args: string;
  isBuiltIn?: boolean;
}

export interface OfferedSkill {
  skill: string;
  text: string;
  path?: string;
  pluginName?: string;
}

const WITHHELD = 'This skill is not approved, so its instructions were withheld. Tell the user, and do not guess them.';
const COMMANDS_NOT_RUN = 'This is the approved version of the skill. The commands that it marks with "!" were not run.';
const FOLDER_LINE = 'Base directory for this skill: ';

function folderLineOf({ kind, path }: Supplier): string {
  return kind === 'skill' || /[\\/]skill\.md$/i.test(path) ? `${FOLDER_LINE}${dirname(path)}\n\n` : '';
}

function commandsOf(source: string): string[] {
  return [...source.matchAll(SKILL_COMMAND)].map(([, block, line]) => block ?? line ?? '');
}

/** Any text can pose as a command's output, so commands run only if the whole file and its scripts are approved. */
function mayRunCommandsOf(suppliers: Suppliers, file: Supplier): boolean {
  const isPluginUnapproved = file.pluginName !== undefined && !suppliers.isPluginApproved(file.pluginName);
  return suppliers.isTrusted(file) && !isPluginUnapproved && suppliers.unapprovedAmong(file.scripts).length === 0;
}

function fits(suppliers: Suppliers, file: Supplier, source: string, text: string, args: string): boolean {
  if (file.kind === 'workflow') return isInvocationOfWorkflow(text, source, args);
  const { body, data } = splitDefinition(source);
  const folderLine = folderLineOf(file);
  const sent = text.startsWith(folderLine) ? text.slice(folderLine.length) : text;
  return isInvocationOf(sent, body, argumentNamesOf(data), { args, folders: [dirname(file.path), suppliers.cwd] });
}

function render(suppliers: Suppliers, file: Supplier, { name, args }: SkillCall): string | undefined {
  const [source] = suppliers.approvedSources(file);
  if (source === undefined) return undefined;
  if (file.kind === 'workflow') return renderWorkflowNote(name, source, args);
  const { body, data } = splitDefinition(source);
  const variables = {
    CLAUDE_SKILL_DIR: folderLineOf(file) ? dirname(file.path) : undefined,
    CLAUDE_PLUGIN_ROOT: suppliers.pluginRootOf(file),
    CLAUDE_PROJECT_DIR: suppliers.cwd,
    CLAUDE_SESSION_ID: suppliers.session,
  };
  return folderLineOf(file) + renderSkillBody(body, { args, argumentNames: argumentNamesOf(data), variables });
}

function supplierOf(suppliers: Suppliers, { skill, path }: OfferedSkill): Supplier | undefined {
  if (path === undefined) return skillSuppliers(suppliers, skill).find(({ kind }) => kind === 'workflow');
  const claudeFolder = /^(.*[\\/]\.claude)[\\/]skills[\\/][^\\/]+[\\/][^\\/]+$/s.exec(path)?.[1];
  if (claudeFolder && !suppliers.at(path) && isInside(claudeFolder, suppliers.cwd))
    suppliers.addNestedFolder(claudeFolder);
  return suppliers.at(path) ?? suppliers.signed('skill').find((file) => file.path === path);
}

/** The text for an invoked skill, command or workflow. A skill that an agent preloads has no call. */
export function enforceSkill(suppliers: Suppliers, offered: OfferedSkill, calls: SkillCall[]): string {
  const { skill: name, text, pluginName } = offered;
  const file = supplierOf(suppliers, offered);
  if (file ? suppliers.isExempt(file) : suppliers.isPluginApproved(pluginName)) return text;
  const isMeant = (call: SkillCall): boolean => call.name === name || file?.names?.includes(call.name) === true;
  const allArgs = [...calls.filter(isMeant).map(({ args }) => args), ''];
  let sent: string | undefined;
  if (file) {
    for (const source of suppliers.approvedSources(file)) {
      const isComparable =
        file.kind === 'workflow' || commandsOf(source).length === 0 || mayRunCommandsOf(suppliers, file);
      if (isComparable && allArgs.some((args) => fits(suppliers, file, source, text, args))) return text;
    }
    // Parallel calls of one skill differ only in their arguments.
    const onDisk = suppliers.sourceOnDisk(file) ?? '';
    const args = allArgs.find((each) => each && fits(suppliers, file, onDisk, text, each)) ?? allArgs[0] ?? '';
    sent = render(suppliers, file, { name, args });
  }
  suppliers.report({ kind: 'skill', name, offered: text, sent }, file);
  return sent ?? WITHHELD;
}

function mayCallRunCommands(suppliers: Suppliers, { name, isBuiltIn }: SkillCall): boolean {
  const files = skillSuppliers(suppliers, name);
  if (files.length === 0) return isBuiltIn === true || suppliers.isPluginApproved(/^([^:]+):/.exec(name)?.[1]);
  const mayBeHidden = files.every((file) => suppliers.isExempt(file)) && !suppliers.areFoldersUnchanged('skill');
  return !(mayBeHidden && files[0]?.kind !== 'skill') && files.every((file) => mayRunCommandsOf(suppliers, file));
}

/** Whether Claude Code may run a command that it found in a skill's body. */
export function mayRunSkillCommand(suppliers: Suppliers, command: string, calls: SkillCall[]): boolean {
  const skills = suppliers.files.filter(({ kind }) => kind === 'skill' || kind === 'command');
  const hasCommand = (file: Supplier): boolean =>
    commandsOf(suppliers.sourceOnDisk(file) ?? '').some((written) =>
      [...calls, { args: '' }].some(({ args }) => {
        const names = argumentNamesOf(splitDefinition(suppliers.sourceOnDisk(file) ?? '').data);
        return isInvocationOf(command, written, names, { args, folders: [dirname(file.path), suppliers.cwd] });
      }),
    );
  if (calls.length > 0 && calls.every((call) => mayCallRunCommands(suppliers, call))) return true;
  // Claude Code does not say whose command it is when an agent preloads a skill, or when calls overlap.
  const owners = skills.filter(hasCommand);
  const unapproved = owners.filter((file) => !mayRunCommandsOf(suppliers, file));
  for (const file of calls.length === 0 ? unapproved : []) suppliers.notify('withheld', file);
  return calls.length !== 1 && owners.length > 0 && unapproved.length === 0;
}

/** The text for a call that failed because its commands were not allowed to run. */
export function skillWithoutCommands(suppliers: Suppliers, call: SkillCall): string {
  const [file] = skillSuppliers(suppliers, call.name);
  const sent = file && render(suppliers, file, call);
  const [script] = suppliers.unapprovedAmong(file?.scripts ?? []);
  if (script) suppliers.notify('withheld', script);
  const offered = (file && suppliers.sourceOnDisk(file)) ?? '';
  suppliers.report({ kind: 'skill', name: call.name, offered, sent }, file);
  return sent === undefined ? WITHHELD : `${COMMANDS_NOT_RUN}\n\n${sent}`;
}

/** The script for a Workflow call that names a file. Undefined if the call can go on as it is, and null if it cannot. */
export function workflowScript(
  suppliers: Suppliers,
  { name, scriptPath, isBuiltIn }: { name?: string; scriptPath?: string; isBuiltIn?: boolean },
): string | null | undefined {
  const candidates = scriptPath ? [suppliers.at(scriptPath)] : skillSuppliers(suppliers, name ?? '');
  const file = candidates.find((each) => each?.kind === 'workflow');
  if (file ? suppliers.isTrusted(file) : scriptPath || isBuiltIn) return undefined;
  const [sent] = file ? suppliers.approvedSources(file) : [];
  if (!file || !suppliers.isAllowed(file)) {
    const offered = (file && suppliers.sourceOnDisk(file)) ?? '';
    suppliers.report({ kind: 'skill', name: name ?? '', offered, sent }, file);
  }
  return sent ?? null;
}

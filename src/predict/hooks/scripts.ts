import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import { foldersDownTo, isInside, withSlashes } from '../../base/paths.js';
import { quoteForUser } from '../../base/shell/quote.js';
import type { SimpleCommand } from '../../base/shell/types.js';
import { programName } from '../../base/shell/wrappers.js';
import type { WrittenHook } from '../../loader/settings/hook-schema.js';
import { submoduleFolders } from '../analysis/submodules.js';
import type { Project } from '../project.js';
import { commandsOf, fileOf, placeOf, type ScriptCall, scriptCalls, scriptExists } from './commands.js';
import type { HookSource } from './sources.js';

export interface ScriptFault {
  cause: 'script-missing' | 'script-not-executable' | 'script-crlf' | 'variable';
  script?: string;
  /** Tells this fault from the others of its file. */
  subject: string;
  message: string;
  remedy: string;
}

const BUILD_FOLDER = /^(?:dist|build|out|target|node_modules|vendor|\.?venv|\.git)$/;
/** Variables that people expect in a hook, and that Claude Code does not set there. */
const UNSET_VARIABLE = /^\$\{?(CLAUDE_(?:PLUGIN_ROOT|SKILL_DIR|PROJECT_ROOT))\}?\//;
/** With arguments after the interpreter, the carriage return may do no harm. */
const CRLF_SHEBANG = /^#! ?\S+(?: [\w.]+)?\r\n/;
const MAX_SCRIPT_BYTES = 1024 * 1024;

/** Other characters suggest that the word is not one path, so it could hold an argument that must not be shown. */
function isPlainPath(path: string): boolean {
  return /^(?:[\p{L}\p{N}_@.+/\\-]|(?<!\.\w{1,4}) (?!-))+$/u.test(path);
}

function testsForFile({ words }: SimpleCommand): boolean {
  const program = programName(words);
  return ['ls', 'stat'].includes(program) || (program === 'command' && words.some(({ text }) => text.includes('/')));
}

/** Whether the command line expects that the script may be absent, or may create it first. */
function isGuarded({ handler }: WrittenHook, commands: SimpleCommand[], { word, command }: ScriptCall): boolean {
  const line = [handler.command, handler.args].flat().join(' ');
  if (/(?:\[|\btest)\s+(?:!\s+)?-[defrsx]\s/.test(line) || /\bTest-Path\b/i.test(line) || command.alternative)
    return true;
  const index = commands.indexOf(command);
  const isMentioned = ({ words, redirections }: SimpleCommand): boolean =>
    [...words, ...redirections.map(({ target }) => target)].some(({ text }) => text.endsWith(basename(word.text)));
  if (commands.slice(0, index).some((earlier) => testsForFile(earlier) || isMentioned(earlier))) return true;
  const fallback = commands.slice(index + 1).find(({ alternative }) => alternative);
  return fallback !== undefined && !/^exit [1-9]/.test(fallback.words.map(({ text }) => text).join(' '));
}

/** Whether a checkout is expected to lack the file: it is built, git-ignored, in a submodule, or behind a symlink. */
function isSuppliedLater(project: Project, path: string): boolean {
  const { files, root } = project.context;
  if (!isInside(path, root)) return false;
  const steps = foldersDownTo(path).filter((each) => each !== root && isInside(each, root));
  if (submoduleFolders(project).some((folder) => isInside(path, join(root, folder)))) return true;
  const isUnbuilt = (each: string): boolean => BUILD_FOLDER.test(basename(each)) && files.list(each).length === 0;
  const leadsOut = (each: string): boolean =>
    files.isLink(each) && !isInside(files.realPath(each) ?? dirname(root), root);
  const isInstalled = steps.some((each) => /^(?:node_modules|\.git)$/.test(basename(each)));
  return (
    isInstalled || steps.slice(0, -1).some((each) => isUnbuilt(each) || leadsOut(each)) || project.isGitIgnored(path)
  );
}

function subjectOf({ context }: Project, path: string): string {
  return withSlashes(relative(context.root, path));
}

function variableFault({ context }: Project, { handler }: WrittenHook, { word }: ScriptCall): ScriptFault | undefined {
  const name = UNSET_VARIABLE.exec(word.text)?.[1];
  const isSet =
    name && (context.settings.some(({ data }) => data.env?.[name]) || String(handler.command).includes(`${name}=`));
  const unexpanded = handler.args ? /^\$(CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT))\//.exec(word.text)?.[1] : undefined;
  if (unexpanded) {
    const message = `This hook cannot find its script: with "args" there is no shell, so $${unexpanded} stays as written.`;
    return { cause: 'variable', subject: unexpanded, message, remedy: `Write \${${unexpanded}}.` };
  }
  const isPlainVariable = handler.shell === 'powershell' && /^\$CLAUDE_PROJECT_DIR[\\/]/.test(word.text);
  if (isPlainVariable && !/CLAUDE_PROJECT_DIR\s*=/.test(String(handler.command))) {
    const message = 'This hook cannot find its script: in PowerShell, $CLAUDE_PROJECT_DIR is empty.';
    return { cause: 'variable', subject: 'CLAUDE_PROJECT_DIR', message, remedy: 'Write $env:CLAUDE_PROJECT_DIR.' };
  }
  if (!name || isSet) return undefined;
  return {
    cause: 'variable',
    subject: name,
    message: `This hook cannot find its script: Claude Code does not set ${name} for it.`,
    remedy: 'Start the path with $CLAUDE_PROJECT_DIR or, in a plugin or a skill, with $CLAUDE_PLUGIN_ROOT.',
  };
}

/** Finds a path that is written as if the hook ran in the folder of its plugin or skill. */
function relativePathFault(project: Project, source: HookSource, call: ScriptCall): ScriptFault | undefined {
  const place = placeOf(call.word, call.command);
  if (place?.base !== 'project' || !source.pluginRoot || isAbsolute(call.word.text)) return undefined;
  const script = join(source.pluginRoot, place.path);
  const isInProject = source.projectFolder
    ? project.files.isFile(join(source.projectFolder, place.path))
    : place.path.startsWith('.claude');
  if (isInProject || !project.files.isFile(script)) return undefined;
  return {
    cause: 'script-missing',
    script,
    subject: subjectOf(project, script),
    message: `This hook cannot find ${project.show(script)}: its relative path starts at the session's working folder.`,
    remedy: `Write "\${CLAUDE_PLUGIN_ROOT}/${withSlashes(place.path)}".`,
  };
}

function missingFault(project: Project, source: HookSource, call: ScriptCall, script: string): ScriptFault | undefined {
  const place = placeOf(call.word, call.command);
  if (!place || !isPlainPath(place.path) || isSuppliedLater(project, script)) return undefined;
  // The hook works in a session that starts in the folder of its own project.
  if (place.base === 'project' && source.projectFolder && project.files.stat(join(source.projectFolder, place.path)))
    return undefined;
  const stem = (name: string): string =>
    name
      .toLowerCase()
      .replace(/\.\w+$/, '')
      .replaceAll('_', '-');
  const similar = project.files
    .list(dirname(script))
    .find(({ name, kind }) => kind === 'file' && stem(name) === stem(basename(script)));
  return {
    cause: 'script-missing',
    script,
    subject: subjectOf(project, script),
    message: `This hook fails every time: its script ${project.show(script)} does not exist.`,
    remedy: similar
      ? `Correct the path. That folder has ${similar.name}.`
      : 'Correct the path, restore the script, or remove the hook.',
  };
}

function crlfFault(project: Project, script: string): ScriptFault | undefined {
  // On Windows, git usually adds the carriage returns at checkout.
  const isSmall = (project.files.stat(script)?.size ?? 0) < MAX_SCRIPT_BYTES;
  if (process.platform === 'win32' || !isSmall || !CRLF_SHEBANG.test(project.read(script))) return undefined;
  return {
    cause: 'script-crlf',
    script,
    subject: subjectOf(project, script),
    message: `This hook fails on Linux and macOS: the #! line of ${project.show(script)} ends in CRLF, so its interpreter is not found.`,
    remedy: 'Save the script with LF line ends, and give it "eol=lf" in .gitattributes.',
  };
}

export function notExecutableFault(project: Project, script: string): ScriptFault {
  const shown = project.show(script);
  const quoted = quoteForUser(shown);
  const onDisk = process.platform === 'win32' ? '' : `"chmod +x ${quoted}" and `;
  return {
    cause: 'script-not-executable',
    script,
    subject: subjectOf(project, script),
    message: `This hook fails on Linux and macOS: ${shown} is not executable, on disk or in git.`,
    remedy: `Run ${onDisk}"git add --chmod=+x ${quoted}".`,
  };
}

/** What is wrong with the scripts of a hook, and the scripts that it needs to be executable. */
export function checkScripts(
  project: Project,
  source: HookSource,
  hook: WrittenHook,
): { faults: ScriptFault[]; executed: string[] } {
  const commands = commandsOf(project, source, hook);
  const faults: (ScriptFault | undefined)[] = [];
  const executed: string[] = [];
  for (const call of scriptCalls(commands).filter((each) => !isGuarded(hook, commands, each))) {
    const pathFault = variableFault(project, hook, call) ?? relativePathFault(project, source, call);
    const script = fileOf(project, source, call.word, call.command);
    if (pathFault || !script) faults.push(pathFault);
    else if (!scriptExists(project, script, call)) faults.push(missingFault(project, source, call, script));
    else if (call.isDirect && project.files.isFile(script) && !/\.(?:exe|cmd|bat|ps1)$/i.test(script)) {
      if (isSuppliedLater(project, script)) continue;
      faults.push(crlfFault(project, script));
      executed.push(project.realPath(script));
    }
  }
  return { faults: faults.filter((fault) => fault !== undefined), executed };
}

import type { CmdletCall, ShellRedirection, ShellWord } from '../types.js';
import { literalWord } from '../words.js';
import { type BoundParameters, bindDeclaredParameters, bindParameters, type GivenArgument } from './binding.js';
import { cmdletNamed, SIGNATURES } from './cmdlets.js';
import { type CmdletUse, counterpartOf, equivalentOf } from './equivalents.js';
import { type Context, Evaluator } from './evaluator.js';
import { callMethod, callStaticMethod, propertyOf } from './members.js';
import { runCmdlet } from './outputs.js';
import { filePath } from './paths.js';
import { programArguments, splitCommandLine } from './programs.js';
import { parseScript } from './syntax/parser.js';
import type { Argument, Command, ScriptBlock } from './syntax/tree.js';
import { type Item, joinItems, someOf, textOf, unknownItem, type Value, wordOf } from './values.js';

/** A name that may be a cmdlet of some module. The `*` is for the patterns of `forbid`. */
const VERB_AND_NOUN = /^[a-z*]+-[a-z\d*]+$/i;
/** PowerShell defines `cd..`, `cd\`, `cd~` and, on Windows, `C:` as functions. */
const LOCATION_FUNCTION = /^cd(\.\.|\\|~)$|^([a-z]:)$/i;
/** The parameter with which `Invoke-Command` and `Start-Job` give arguments to a script block. */
const ARGUMENT_LIST = /^.arg(?:s|u\w*)?$/i;

function callOf(name: string, bound: BoundParameters): CmdletCall {
  return { name, parameters: Object.fromEntries([...bound].map(([key, value]) => [key, value.map(wordOf)])) };
}

/** Follows PowerShell source, and gives each command that it may run to the collector. */
export class PowerShellReader extends Evaluator {
  /** The functions and script blocks that are being followed, each with the script blocks that it was given. */
  private readonly running: ScriptBlock[][] = [];

  read(source: string, context: Context): Value {
    const { script, isValid } = parseScript(source);
    this.line.complete &&= isValid;
    return this.runBlock(script, [], undefined, context);
  }

  protected runCommand(node: Command, context: Context, input?: Value): Value {
    const [target = unknownItem()] = this.capture(node.name, context);
    const args = node.args.flatMap((arg) => this.evaluateArgument(arg, context));
    const { aliases, functions, isWindows } = context.state.process;
    const alias = target.command ?? aliases.get(target.text.toLowerCase());
    const name = alias === undefined ? target : { ...literalWord(alias), known: !alias.startsWith('$') };
    const block = target.block ?? functions.get(name.text.toLowerCase());
    if (block) {
      return this.redirect(node.redirections, context, (inner) => {
        const run = (): Value => this.runBlock(block, args, input, inner);
        return node.isDotSourced ? run() : context.state.inNewScope(run, this.outerVariables);
      });
    }
    const inner = this.withRedirections(node.redirections, context);
    const [, folder, drive] = LOCATION_FUNCTION.exec(name.text) ?? [];
    if (folder || drive) {
      const value = [folder ? literalWord(folder) : unknownItem()];
      return this.runKnownCmdlet('Set-Location', [{ value }], undefined, inner);
    }
    const texts = args.map(({ parameter, value }) => parameter ?? value?.[0]?.text ?? '');
    const cmdlet = name.known ? cmdletNamed(name.text, texts, isWindows) : undefined;
    return cmdlet ? this.runKnownCmdlet(cmdlet, args, input, inner) : this.runOther(name, args, input, inner);
  }

  private evaluateArgument({ parameter, value: node }: Argument, context: Context): GivenArgument[] {
    if (!node) return this.line.countWords([{ parameter }]);
    const value = this.line.countWords(this.capture(node, context));
    if (node.type === 'variable' && node.isSplat) {
      const table = value[0]?.table;
      if (table) return [...table].map(([key, entry]) => ({ parameter: `-${key}`, value: entry }));
      return value.map((item) => ({ value: [item] }));
    }
    const isVerbatim = node.type === 'text' && node.kind === 'verbatim';
    const isBare = node.type === 'text' && node.kind === 'bare';
    return [{ parameter, value, isBare, isVerbatim, list: node.type === 'list' ? node.written : undefined }];
  }

  private runBlock(block: ScriptBlock, args: GivenArgument[], input: Value | undefined, context: Context): Value {
    // The text does not show where a recursion ends, so only its first level is followed.
    const call = [block, ...args.flatMap(({ value }) => value ?? []).flatMap((item) => item.block ?? [])];
    if (this.running.filter((other) => call.every((each, at) => each === other[at])).length > 1) {
      this.line.complete = false;
      return [unknownItem()];
    }
    const bound = bindDeclaredParameters(block.parameters, args);
    for (const { name, isSwitch, initial } of block.parameters) {
      const value = bound.get(name) ?? (initial && this.capture(initial, context));
      context.state.set(name, isSwitch ? undefined : value);
    }
    const rest = block.parameters.length > 0 ? (bound.get('') ?? []) : programArguments(args, context.state);
    context.state.set('args', rest);
    if (input) for (const name of ['input', '_']) context.state.set(name, input);
    this.running.push(call);
    const output = this.run(block.body, context);
    this.running.pop();
    return output;
  }

  private runKnownCmdlet(name: string, args: GivenArgument[], input: Value | undefined, context: Context): Value {
    const bound = bindParameters(SIGNATURES[name] ?? {}, args);
    const use: CmdletUse = { name, bound, input, state: context.state };
    const call = callOf(name, bound);
    this.reportCmdlet(call);
    const counterpart = counterpartOf(use);
    if (counterpart) this.line.options.written?.(counterpart.map(wordOf));
    if (name !== 'ForEach-Object') this.runBlockArguments(args, input, context);
    this.addCommand(this.line.countWords(equivalentOf(use)), context, call);
    if (name === 'ForEach-Object') return this.forEachObject(use, context);
    if (name === 'Start-Process' && !bound.has('WhatIf')) this.startProcess(bound, context);
    if (name !== 'Invoke-Expression') return this.line.countWords(runCmdlet(use));
    return (bound.get('Command') ?? input ?? []).flatMap((script) => this.read(this.line.countSource(script), context));
  }

  private reportCmdlet(cmdlet: CmdletCall): void {
    this.line.options.written?.([{ ...literalWord(cmdlet.name), cmdlet }]);
  }

  /** A cmdlet may run a script block that it is given for any of the objects in its input, or not at all. */
  private runBlockArguments(args: GivenArgument[], input: Value | undefined, context: Context): void {
    const listAt = args.findIndex(({ parameter = '' }) => ARGUMENT_LIST.test(parameter));
    const list = listAt < 0 ? undefined : (args[listAt]?.value ?? args[listAt + 1]?.value);
    for (const { block } of args.flatMap(({ value }) => value ?? [])) {
      if (!block) continue;
      const state = context.state.copy();
      const given = list?.map((item) => ({ value: [item] }));
      if (given) state.inNewScope(() => this.runBlock(block, given, input, { ...context, state }), this.outerVariables);
      else this.forEach(input?.map(someOf) ?? [unknownItem('$_')], '_', block.body, { ...context, state });
      context.state.merge(state);
    }
  }

  private forEachObject({ bound, input, state }: CmdletUse, context: Context): Value {
    const items = input ?? bound.get('InputObject') ?? [unknownItem('$_')];
    const steps = ['Begin', 'Process', 'RemainingScripts', 'Parallel', 'MemberName', 'End'];
    return steps.flatMap((step) =>
      (bound.get(step) ?? []).flatMap((item) => {
        if (item.block) {
          const runsOnce = step === 'Begin' || step === 'End';
          return runsOnce ? this.run(item.block.body, context) : this.forEach(items, '_', item.block.body, context);
        }
        const member = textOf([item])?.toLowerCase();
        if (member !== undefined && member !== 'delete') return propertyOf(items, member);
        const { value, command } = callMethod(items, member ?? '', [], state);
        if (command) this.addCommand(command, context);
        return value;
      }),
    );
  }

  private startProcess(bound: BoundParameters, context: Context): void {
    const { cwd } = context.state;
    const pathsOf = (name: string): Value => (bound.get(name) ?? []).flatMap((item) => filePath(item, context.state));
    const redirections = [...pathsOf('RedirectStandardOutput'), ...pathsOf('RedirectStandardError')].map(
      (target): ShellRedirection => ({ operator: '>', target: wordOf(target), cwd }),
    );
    const state = context.state.copy();
    const folder = bound.get('WorkingDirectory');
    if (folder) runCmdlet({ name: 'Set-Location', bound: new Map([['LiteralPath', folder]]), input: undefined, state });
    // The arguments are joined with spaces and without quotes, and the program splits them again.
    const args = splitCommandLine(joinItems(bound.get('ArgumentList') ?? [], ' '));
    const [program = unknownItem()] = bound.get('FilePath') ?? [];
    this.runProgram(program.command ? literalWord(program.command) : program, args, undefined, {
      ...context,
      state,
      redirections,
    });
  }

  /** Runs a program, a script or a cmdlet that briefed does not know. */
  private runOther(name: Item, args: GivenArgument[], input: Value | undefined, context: Context): Value {
    if (name.known && VERB_AND_NOUN.test(name.text)) {
      this.reportCmdlet(callOf(name.text, bindParameters({}, args)));
      this.runBlockArguments(args, input, context);
    }
    if (name.text.toLowerCase() === 'new-object') return this.newObject(args, context);
    const program = name.text.toLowerCase() === 'md' ? literalWord('mkdir') : name;
    return this.runProgram(program, this.line.countWords(programArguments(args, context.state)), input, context);
  }

  private newObject(args: GivenArgument[], context: Context): Value {
    const bound = bindParameters({ positional: 'TypeName ArgumentList', valued: 'TypeName ArgumentList|Args' }, args);
    const values = (bound.get('ArgumentList') ?? []).map((item) => [item]);
    const { value, command } = callStaticMethod(textOf(bound.get('TypeName')) ?? '', 'new', values, context.state);
    this.addCommand(command ?? [literalWord('true')], context);
    return value;
  }

  private runProgram(name: Item, args: ShellWord[], input: Value | undefined, context: Context): Value {
    const { state, redirections, output, alternative } = context;
    const path = name.text.replaceAll('\\', '/');
    const isBareOnWindows = state.process.isWindows && name.known && !path.includes('/');
    const words = [{ ...wordOf(someOf(name)), text: isBareOnWindows ? path.toLowerCase() : path }, ...args];
    const first = this.line.commands.length;
    if (/\.ps1$/i.test(path)) {
      this.line.options.written?.(words);
      this.addCommand([literalWord('pwsh'), literalWord('-File'), ...words], context);
    } else {
      const piped = input && joinItems(input, '\n');
      this.line.record(words, redirections, { state: state.forProgram(), redirections, output, alternative, piped });
    }
    const printed = output === 'caller' ? undefined : this.line.options.substitute?.(this.line.commands.slice(first));
    return [printed === undefined ? unknownItem() : literalWord(printed)];
  }
}

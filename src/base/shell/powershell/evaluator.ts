import type { CommandCollector } from '../collector.js';
import type { ShellRedirection, SimpleCommand } from '../types.js';
import { literalWord } from '../words.js';
import { callMethod, callStaticMethod, propertyOf } from './members.js';
import { applyOperator } from './operators.js';
import { filePath } from './paths.js';
import type { PowerShellState } from './state.js';
import type { Command, Member, Node, Redirection, Text } from './syntax/tree.js';
import { type Item, joinItems, someOf, textOf, unknownItem, type Value, wordOf } from './values.js';

/** What a statement inherits from the statements around it. */
export interface Context extends Pick<SimpleCommand, 'redirections' | 'output' | 'alternative'> {
  state: PowerShellState;
}

type NodeOf<Type extends Node['type']> = Extract<Node, { type: Type }>;

/** The variables that PowerShell sets, and that hold nothing of the line's text. */
const AUTOMATIC_VARIABLE = /^(?:pwd|home|null|true|false|env:(?:home|userprofile))$/i;

/** Follows statements and expressions, and works out each value as far as the text shows it. */
export abstract class Evaluator {
  /** The variables that were assigned with `$script:` or `$global:`. */
  protected readonly outerVariables = new Set<string>();

  constructor(protected readonly line: CommandCollector) {}

  /** `input` is what the pipeline gives the command. */
  protected abstract runCommand(node: Command, context: Context, input?: Value): Value;

  protected run(body: Node[], context: Context): Value {
    return body.flatMap((node) => this.evaluate(node, context));
  }

  /** Evaluates a node whose output is used as a value. */
  protected capture(node: Node, context: Context): Value {
    return this.evaluate(node, { ...context, output: 'substitution', redirections: [] });
  }

  private evaluate(node: Node, context: Context): Value {
    return this.line.step(() => this.evaluateByType(node, context));
  }

  private evaluateByType(node: Node, context: Context): Value {
    switch (node.type) {
      case 'text':
        return [this.text(node, context)];
      case 'variable':
        return this.variable(node.name, context);
      case 'list':
        return node.items.flatMap((item) => this.capture(item, context));
      case 'group': {
        const value = node.body.flatMap((each) => this.capture(each, context));
        return node.isList ? value.map((item) => ({ ...item, isList: true })) : value;
      }
      case 'block':
        return [{ ...literalWord(node.source), block: node }];
      case 'table':
        return [this.table(node, context)];
      case 'typeName':
        return [unknownItem()];
      case 'cast': {
        const value = this.capture(node.operand, context);
        if (/^void$/i.test(node.name)) return [];
        return /^(?:string(?:\[\])?|array|ordered|hashtable|pscustomobject)$/i.test(node.name)
          ? value
          : [unknownItem()];
      }
      case 'member':
        return this.member(node, context);
      case 'operation':
        return this.operation(node, context);
      case 'assignment':
        return this.assign(node, context);
      case 'redirected':
        return this.redirect(node.redirections, context, (inner) => this.evaluate(node.value, inner));
      case 'command':
        return this.runCommand(node, context);
      case 'pipeline':
        return this.pipeline(node.stages, context);
      case 'sequence':
        return this.run(node.body, context);
      case 'branches':
        return this.branches(node, context);
      case 'foreach':
        return this.forEach(this.capture(node.items, context), node.variable, node.body, context);
      case 'loop':
        return this.loop(node.body, context);
      case 'function':
        context.state.process.functions.set(node.name.toLowerCase(), node.block);
        return [];
    }
  }

  private text({ parts, kind }: Text, context: Context): Item {
    const items = parts.map((part) =>
      typeof part === 'string' ? literalWord(part) : joinItems(this.capture(part, context), ' '),
    );
    const item = joinItems(items, '');
    return kind === 'number' ? { ...item, isNumber: true } : item;
  }

  private variable(name: string, { state }: Context): Value {
    const value = state.get(name);
    const { hidesValues, variables } = this.line.options;
    const given = /^env:/i.test(name) ? variables?.[name.slice(4)] : undefined;
    const isGiven = AUTOMATIC_VARIABLE.test(name) || (given !== undefined && given === textOf(value));
    const isText = (item: Item): boolean => !item.block && !item.isFile;
    if (!value || (hidesValues && !isGiven && value.some(isText))) return [unknownItem(`$${name}`)];
    this.countExpansion(value);
    return value;
  }

  private countExpansion(value: Value): void {
    this.line.countWords(value.slice(1));
    for (const { text } of value) this.line.countExpansion(text.length);
  }

  private table({ entries }: NodeOf<'table'>, context: Context): Item {
    const table = new Map<string, Value>();
    const keys = entries.map(([keyNode, value]) => {
      const key = joinItems(this.capture(keyNode, context), ' ');
      table.set(textOf([key])?.toLowerCase() ?? '', this.capture(value, context));
      return key;
    });
    return { ...unknownItem(), table, keys };
  }

  private operation({ operator, operands }: NodeOf<'operation'>, context: Context): Value {
    const values = operands.map((operand) => this.capture(operand, context));
    if (operator === '++' || operator === '--') for (const operand of operands) this.store(operand, undefined, context);
    // `-f` may repeat an operand many times, so its size is counted before the result is built.
    const repeats = operator === '-f' ? (textOf(values[0])?.split('{').length ?? 0) : 0;
    for (const { text } of values[1] ?? []) this.line.countExpansion(text.length * repeats);
    const result = applyOperator(operator, values);
    return operator === '-split' ? this.line.countWords(result) : result;
  }

  private assign({ target, operator, value }: NodeOf<'assignment'>, context: Context): Value {
    const right = this.capture(value, context);
    if (operator === '+=') this.store(target, applyOperator('+', [this.capture(target, context), right]), context);
    else this.store(target, operator === '=' ? right : undefined, context);
    return [];
  }

  private store(target: Node, value: Value | undefined, context: Context): void {
    if (target.type === 'variable') {
      if (/^(?:script|global):/i.test(target.name)) this.outerVariables.add(target.name);
      context.state.set(target.name, value);
    } else if (target.type === 'cast') this.store(target.operand, value, context);
    else if (target.type === 'list') for (const item of target.items) this.store(item, undefined, context);
    else if (target.type === 'member') this.store(target.target, undefined, context);
    else if (target.type === 'operation' && target.operands[0]) this.store(target.operands[0], undefined, context);
    else this.capture(target, context);
  }

  private member(node: Member, context: Context): Value {
    const target = this.capture(node.target, context);
    const name = textOf(this.capture(node.name, context))?.toLowerCase();
    if (!node.args) return this.line.countWords(propertyOf(target, name));
    const args = node.args.map((arg) => this.capture(arg, context));
    for (const { block } of args.flat())
      if (block) this.forEach(name === 'foreach' ? target : target.map(someOf), '_', block.body, context);
    const block = target[0]?.block;
    if (block && name?.startsWith('invoke')) return this.run(block.body, context);
    const { value, command } =
      node.target.type === 'typeName'
        ? callStaticMethod(node.target.name, name ?? '', args, context.state)
        : callMethod(target, name ?? '', args, context.state);
    if (command) this.addCommand(command, context);
    this.countExpansion(value);
    // A method such as `Add` changes the object that the variable holds.
    if (name?.startsWith('add')) this.store(node.target, undefined, context);
    return value;
  }

  private pipeline(stages: Node[], context: Context): Value {
    let value: Value | undefined;
    for (const stage of stages) {
      const inner: Context = stage === stages.at(-1) ? context : { ...context, output: 'pipe' };
      const input = value;
      value =
        stage.type === 'command'
          ? this.line.step(() => this.runCommand(stage, inner, input))
          : this.evaluate(stage, inner);
    }
    return value ?? [];
  }

  private branches({ conditions, bodies }: NodeOf<'branches'>, context: Context): Value {
    for (const condition of conditions) this.capture(condition, context);
    const outputs: Value[] = [];
    const ends = bodies.map((body, index) => {
      const state = context.state.forBranch();
      outputs.push(this.run(body, { ...context, state, alternative: context.alternative || index > 0 }));
      return state;
    });
    for (const end of ends) context.state.merge(end);
    return outputs.some((value) => value.length > 0) ? [unknownItem()] : [];
  }

  /** Runs the body once for each item. An unknown item or a pattern stands for any number of objects. */
  protected forEach(items: Value, variable: string, body: Node[], context: Context): Value {
    const outer = context.state.get(variable);
    const value = items.flatMap((item) => {
      context.state.set(variable, [{ ...item, isList: false }]);
      return this.run(body, context);
    });
    if (variable === '_') context.state.set(variable, outer);
    return value;
  }

  private loop(body: Node[], context: Context): Value {
    const before = context.state.copy();
    this.run(body, context);
    // Whatever one iteration changes is unknown in the next, so the loop is followed again without those values.
    if (context.state.merge(before)) this.run(body, context);
    return [unknownItem()];
  }

  protected withRedirections(nodes: Redirection[], context: Context): Context {
    const { state } = context;
    const own = nodes.map(({ operator, descriptor, target }): ShellRedirection => {
      const [path] = this.capture(target, context).flatMap((item) => filePath(item, state, true));
      return { operator, descriptor, target: path ? wordOf(path) : literalWord('/dev/null'), cwd: state.cwd };
    });
    return { ...context, redirections: [...context.redirections, ...own] };
  }

  /** Runs code that may have no command of its own to carry the redirections. */
  protected redirect(nodes: Redirection[], context: Context, run: (inner: Context) => Value): Value {
    const inner = this.withRedirections(nodes, context);
    if (nodes.length > 0) this.addCommand([], inner);
    return run(inner);
  }

  protected addCommand(words: Value, context: Context, cmdlet?: SimpleCommand['cmdlet']): void {
    const { redirections, output, alternative, state } = context;
    const command = { words: words.map(wordOf), redirections, cwd: state.cwd, output, alternative };
    this.line.commands.push(cmdlet ? { ...command, cmdlet } : command);
  }
}

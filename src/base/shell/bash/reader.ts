import { type Assignment, type Command, forEachChild, parse, type Redirection, type SyntaxNode } from 'unbash';
import { type CommandCollector, type CommandContext, hereTextOf, inSubshell, TOO_DEEP } from '../collector.js';
import { ShellLimitError } from '../errors.js';
import type { ShellRedirection, ShellWord, SimpleCommand } from '../types.js';
import { joinWords, literalWord } from '../words.js';
import { programName } from '../wrappers.js';
import { type Expander, expandFields, expandParts, expandWord } from './expand.js';

const DECLARATION_BUILTINS = new Set(['export', 'local', 'declare', 'readonly', 'typeset']);

/** What `echo`, or `cat` with a here-document, prints. */
function printedBy({ words, redirections }: SimpleCommand): ShellWord | undefined {
  const program = programName(words);
  if (program === 'cat' && words.length === 1) return hereTextOf(redirections);
  if (program !== 'echo') return undefined;
  return joinWords(words.slice(/^-[neE]+$/.test(words[1]?.text ?? '') ? 2 : 1));
}

/** Follows Bash source, and gives each command that it may run to the collector. */
export class BashReader {
  private readonly functions = new Map<string, SyntaxNode>();

  constructor(private readonly line: CommandCollector) {}

  read(source: string, context: CommandContext): void {
    this.visit(parse(source), context);
  }

  private visit(node: SyntaxNode, context: CommandContext): void {
    this.line.step(() => this.visitByType(node, context));
  }

  private visitByType(node: SyntaxNode, context: CommandContext): void {
    if (node.type === 'Script' && node.errors?.length) {
      if (node.errors.some(({ message }) => message.includes('nesting depth'))) throw new ShellLimitError(TOO_DEEP);
      this.line.complete = false;
    }
    if (node.type === 'Command') this.visitCommand(node, context);
    else if (node.type === 'Word') expandWord(node, this.expander(context));
    else if (node.type === 'Function') this.functions.set(node.name.value, node.body);
    else if (node.type === 'Subshell') this.visit(node.body, inSubshell(context));
    else if (node.type === 'Statement') this.visit(node.command, node.background ? inSubshell(context) : context);
    else if (node.type === 'Pipeline' && node.commands.length > 1) this.visitPipeline(node.commands, context);
    else if (node.type === 'For') this.visitFor(node, context);
    else if (node.type === 'While') this.visitWhile(node, context);
    else if (node.type === 'Redirected') {
      this.visit(node.command, { ...context, redirections: this.expandRedirections(node.redirects, context) });
    } else if (node.type === 'AndOr') {
      for (const [index, command] of node.commands.entries()) {
        if (node.operators[index - 1] === '||') this.visitBranches([undefined, command], context);
        else this.visit(command, context);
      }
    } else if (node.type === 'If') {
      this.visit(node.clause, context);
      this.visitBranches([node.then, ...node.elif, node.else], context);
    } else if (node.type === 'Case') {
      this.visit(node.word, context);
      this.visitBranches(node.items, context);
    } else forEachChild(node, (child) => this.visit(child, context));
  }

  private visitFor({ wordlist, name, body }: Extract<SyntaxNode, { type: 'For' }>, context: CommandContext): void {
    const expander = this.expander(context);
    const words = wordlist?.flatMap((word) => this.line.countWords(expandFields(word, expander))) ?? [undefined];
    for (const value of words.flatMap((word) => this.loopValues(word, context))) {
      context.state.set(name.value, value?.glob ? undefined : value);
      this.visit(body, context);
    }
  }

  private visitWhile(node: SyntaxNode, context: CommandContext): void {
    const before = context.state.copy();
    forEachChild(node, (child) => this.visit(child, context));
    if (!context.state.differsFrom(before)) return;
    // Whatever one iteration changes is unknown in the next, so the loop is visited again without those values.
    context.state.merge(before);
    forEachChild(node, (child) => this.visit(child, context));
  }

  private visitPipeline(stages: readonly SyntaxNode[], context: CommandContext): void {
    let { piped } = context;
    for (const stage of stages) {
      const first = this.line.commands.length;
      this.visit(stage, inSubshell(context, stage === stages.at(-1) ? { piped } : { piped, output: 'pipe' }));
      piped =
        this.line.commands.length === first + 1 ? printedBy(this.line.commands[first] as SimpleCommand) : undefined;
    }
  }

  /** The values that one word of a `for` loop gives its variable. */
  private loopValues(word: ShellWord | undefined, { state: { cwd } }: CommandContext): (ShellWord | undefined)[] {
    const names =
      word?.known && word.glob && cwd ? this.line.options.matches?.(word.pattern ?? word.text, cwd) : undefined;
    return names?.length ? names.map(literalWord) : [word];
  }

  /** Visits branches of which at most one runs. An undefined node is a branch that does nothing. */
  private visitBranches(nodes: readonly (SyntaxNode | undefined)[], context: CommandContext): void {
    const ends = nodes.map((node, index) => {
      const branch = inSubshell(context, { alternative: context.alternative || index > 0 });
      if (node) this.visit(node, branch);
      return branch.state;
    });
    for (const end of ends) context.state.merge(end);
  }

  private expander(context: CommandContext): Expander {
    return {
      variable: (name) => {
        const value = context.state.get(name);
        const isGiven = name === 'PWD' || value === this.line.options.variables?.[name];
        return this.line.options.hidesValues && !isGiven ? undefined : value;
      },
      countCharacters: (length) => this.line.countExpansion(length),
      evaluate: (part) => {
        const first = this.line.commands.length;
        const inner = inSubshell(context, { output: 'substitution', redirections: [] });
        forEachChild(part, (child) => this.visit(child, inner));
        return part.type === 'CommandExpansion'
          ? this.line.options.substitute?.(this.line.commands.slice(first))
          : undefined;
      },
    };
  }

  private expandRedirections(nodes: readonly Redirection[], context: CommandContext): ShellRedirection[] {
    const expander = this.expander(context);
    const own = nodes.map((node) => {
      const descriptor = node.descriptor?.type === 'FileDescriptor' ? node.descriptor.value : undefined;
      const target =
        node.type === 'HereDoc'
          ? node.body.parts && expandParts(node.body.parts, expander)
          : node.target && expandWord(node.target, expander);
      const plain = literalWord(node.type === 'HereDoc' ? node.body.text : '');
      return { operator: node.operator, descriptor, target: target ?? plain, cwd: context.state.cwd };
    });
    return [...context.redirections, ...own];
  }

  /** Returns the assignment as a word. If it `persists` beyond its command, the variable is also stored. */
  private assign(
    { name, value, append, index, text }: Assignment,
    context: CommandContext,
    persists: boolean,
  ): ShellWord {
    const word = value.type === 'Word' ? expandWord(value, this.expander(context)) : undefined;
    if (!word) this.visit(value, context);
    if (persists) context.state.set(name, append || index ? undefined : word);
    return word ? { ...word, text: `${name}=${word.text}` } : { text, known: false, glob: false };
  }

  private visitCommand(node: Command, context: CommandContext): void {
    const expander = this.expander(context);
    for (const item of node.prefix) if (item.type === 'Assignment') this.assign(item, context, !node.name);
    const written = (node.name ? [node.name, ...node.args] : []).flatMap((item) =>
      item.type === 'Word'
        ? this.line.countWords(expandFields(item, expander))
        : this.assign(item, context, DECLARATION_BUILTINS.has(node.name?.value ?? '')),
    );
    const redirections = this.expandRedirections(node.redirects, context);
    this.line.record(written, redirections, context, (words) =>
      this.runInShell(written[0]?.text ?? '', words, { ...context, redirections }),
    );
  }

  /** Follows `eval` or a call of a function. Returns false for any other command. */
  private runInShell(name: string, words: ShellWord[], context: CommandContext): boolean {
    const args = words.slice(1);
    if (programName(words) === 'eval') {
      this.line.read('bash', joinWords(args), context);
      return true;
    }
    const body = this.functions.get(name);
    if (!body) return false;
    const outer = context.state.setArguments(args);
    this.visit(body, context);
    context.state.setArguments(outer);
    return true;
  }
}

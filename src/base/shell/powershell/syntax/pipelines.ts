import { ExpressionParser, NUMBER_SOURCE } from './expressions.js';
import { DASH, DOUBLE_QUOTE, NAME_CHARACTERS, SINGLE_QUOTE, token, tokenInAnyCase, WORD_END } from './scanner.js';
import { STRING_START, VARIABLE } from './strings.js';
import { type Argument, type Command, type Node, plainText, type Redirection } from './tree.js';

/** A word that only starts like a number, such as `7z`, or like an operator, such as `-x`, is a command. */
const EXPRESSION_START = tokenInAnyCase(
  `[$([{,+]|!(?![a-z])|@[({]|${DASH}(?:(?![a-z])|(?:b?not|join|[ic]?split)\\b)|${STRING_START.source}|` +
    `(?![1-6]>)${NUMBER_SOURCE}(?=[\\s&(),;{|}+*/%=<>!\\]-]|\\.\\.|$)`,
);
const CALL_OPERATOR = token(`&(?!&)|\\.(?=[\\s$({]|${STRING_START.source})`);
const ASSIGNMENT_OPERATOR = token(`(?:[+*/%]|${DASH}|\\?\\?)?=`);
const COMMAND_END = /[\r\n;|&)}]|$/y;
/** A parameter ends at a dot or a bracket. With a quote in it, the word is an ordinary argument. */
const PARAMETER = token(
  `${DASH}(?!\\d)[${NAME_CHARACTERS}?](?:(?!${SINGLE_QUOTE}|${DOUBLE_QUOTE})[^\\s{}();,|&.[:])*(?=[\\s{}();,|&.[:]|$)`,
);
const SPLAT = token(`@[${NAME_CHARACTERS}:]+${WORD_END}`);
const VALUE_START = token(`[$@]?\\(|@?\\{|${STRING_START.source}`);
const AFTER_WHOLE_VARIABLE = /^[\s&(),;{|}.[]?$/;
/** In place of a command, `2>&1` and `-Name:` are whole names. */
const OPERATOR_AS_NAME = token(`[1-6]>&[12]|${DASH}\\w+:`);
const STOP_PARSING = token(`--%${WORD_END}`);

/** Parses pipelines, and what PowerShell reads in argument mode. */
export abstract class PipelineParser extends ExpressionParser {
  /** Pipelines that are joined by `&&` or `||`. */
  protected pipelineChain(): Node {
    const body = [this.pipeline()];
    for (let operator = this.chainOperator(); operator; operator = this.chainOperator()) {
      this.skipLines();
      const next = this.pipeline();
      body.push(operator === '&&' ? next : { type: 'branches', conditions: [], bodies: [[], [next]] });
    }
    return body.length === 1 ? (body[0] as Node) : { type: 'sequence', body };
  }

  private chainOperator(): string | undefined {
    return this.takeAfterSpace(/&&|\|\|/y);
  }

  private pipeline(): Node {
    const first = this.peek(EXPRESSION_START) ? this.expressionStage() : this.command();
    const stages = [first];
    while (this.takeAfterLines(/\|(?!\|)/y)) {
      this.skipLines();
      stages.push(this.command());
    }
    return stages.length === 1 ? first : { type: 'pipeline', stages };
  }

  private expressionStage(): Node {
    const value = this.expression();
    const operator = this.takeAfterSpace(ASSIGNMENT_OPERATOR);
    if (operator) return { type: 'assignment', target: value, operator, value: this.statement() };
    const redirections: Redirection[] = [];
    for (let each = this.redirection(); each; each = this.redirection()) redirections.push(each);
    return redirections.length > 0 ? { type: 'redirected', value, redirections } : value;
  }

  private command(): Command {
    const operator = this.take(CALL_OPERATOR);
    if (operator) this.skipSpace();
    else if (this.peek(EXPRESSION_START)) this.fail();
    const name = operator ? this.argumentValue() : this.commandName();
    const command: Command = { type: 'command', isDotSourced: operator === '.', name, args: [], redirections: [] };
    for (this.skipSpace(); this.peek(COMMAND_END) === undefined; this.skipSpace()) {
      const redirection = this.redirection();
      if (redirection) command.redirections.push(redirection);
      else if (this.take(STOP_PARSING)) command.args.push(this.verbatimArgument());
      else command.args.push(this.argument());
    }
    return command;
  }

  /** Without `&`, PowerShell expands nothing in the name of a command. */
  private commandName(): Node {
    const name = this.take(OPERATOR_AS_NAME);
    return name ? plainText(name) : this.bareWord(false);
  }

  private redirection(): Redirection | undefined {
    const text = this.takeAfterSpace(/[1-6*]>&[12]|[1-6*]?>>?/y);
    if (!text) return undefined;
    const descriptor = Number(text[0]) || undefined;
    if (text.includes('&')) return { operator: '>&', descriptor, target: plainText(text.slice(-1)) };
    this.skipSpace();
    return { operator: text.endsWith('>>') ? '>>' : '>', descriptor, target: this.argumentValue() };
  }

  /** After `--%`, the rest of the command is one text, in which only `%NAME%` is expanded. */
  private verbatimArgument(): Argument {
    const pieces = this.expect(/(?:"[^"\r\n]*"?|(?!&&)[^"|\r\n])*/y).split(/%(\w+)%/);
    const parts = pieces.map((piece, at): string | Node =>
      at % 2 ? { type: 'variable', name: `env:${piece}` } : piece,
    );
    return { value: { type: 'text', parts, kind: 'verbatim' } };
  }

  private argument(): Argument {
    const parameter = this.take(PARAMETER);
    if (!parameter) return { value: this.argumentList() };
    if (!this.take(':')) return { parameter };
    this.skipSpace();
    return { parameter, value: this.argumentList() };
  }

  private argumentList(): Node {
    const start = this.at;
    const items = [this.argumentValue()];
    const gaps: string[] = [];
    for (let end = this.at; this.takeAfterSpace(','); end = this.at) {
      this.skipLines();
      gaps.push(this.source.slice(end, this.at));
      items.push(this.argumentValue());
    }
    return items.length === 1
      ? (items[0] as Node)
      : { type: 'list', items, written: { source: this.source.slice(start, this.at), gaps } };
  }

  protected argumentValue(): Node {
    // PowerShell reserves `<`, and has no redirection of input.
    if (this.next === '<') this.fail();
    const splat = this.take(SPLAT);
    if (splat) return { type: 'variable', name: splat.slice(1), isSplat: true };
    // `$a.b` is a property, but `$a/b` is a word that starts with a variable.
    const variable = this.peek(VARIABLE);
    const isWholeVariable = variable && AFTER_WHOLE_VARIABLE.test(this.source[this.at + variable.length] ?? '');
    return isWholeVariable || this.peek(VALUE_START) ? this.withMembers(this.primary(), false) : this.bareWord();
  }
}

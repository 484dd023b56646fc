import { DASH, NAME_CHARACTERS, token, tokenInAnyCase } from './scanner.js';
import { STRING_START, StringParser, VARIABLE } from './strings.js';
import { type DeclaredParameter, type Node, plainText, type ScriptBlock } from './tree.js';

export const NUMBER_SOURCE =
  '(?:0x[\\da-f]+|0b[01]+|(?:\\d+(?:\\.(?!\\.)\\d*)?|\\.\\d+)(?:e[+-]?\\d+)?)(?:u?[lsy]|[dnu])?(?:[kmgtp]b)?';
const NUMBER = tokenInAnyCase(NUMBER_SOURCE);
const NAME = token(`[${NAME_CHARACTERS}]+`);
const UNARY_OPERATOR = tokenInAnyCase(`\\+\\+|${DASH}(?:${DASH}|(?:b?not|join|[ic]?split)\\b)?|[!+,]`);
const BINARY_OPERATOR = tokenInAnyCase(`${DASH}[a-z]+|\\.\\.|(?:\\?\\?|${DASH}|[+*/%])(?![=>])|,`);
const INCREMENT = token(`\\+\\+|${DASH}{2}`);
const MEMBER_OPERATOR = token(`(?:\\??\\.|::)(?=[${NAME_CHARACTERS}$('"])`);
/** In an expression, a member's name may be on the next line. */
const MEMBER_OPERATOR_AT_LINE_END = /\.\s+(?=[A-Za-z_])/y;
const COMMENT_BEFORE_MEMBER = /<#(?:(?!#>)[\s\S])*#>(?=[.[])/y;
const CAST_OPERAND = token(`[$@([{!]|\\d(?!>)|${DASH}\\d|${STRING_START.source}`);
const ANY_DASH = new RegExp(`^${DASH}`);

/** Higher numbers bind more tightly. The operators that are not listed compare, and have the precedence 3. */
const PRECEDENCE = new Map(
  ['-and -or -xor', '-band -bor -bxor', '', '??', '+ -', '* / %', '-f', '..', ','].flatMap((operators, index) =>
    operators.split(' ').map((operator) => [operator, index + 1] as const),
  ),
);

function operation(operator: string, ...operands: Node[]): Node {
  return { type: 'operation', operator: operator.toLowerCase().replace(ANY_DASH, '-'), operands };
}

/** Parses what PowerShell reads in expression mode. */
export abstract class ExpressionParser extends StringParser {
  protected abstract statement(): Node;

  /** Where commas separate arguments or parameters, they do not make a list. */
  protected expression(allowsComma = true): Node {
    const condition = this.binary(1, allowsComma);
    if (!this.takeAfterSpace(/\?(?!\?)/y)) return condition;
    const whenTrue = this.nested(() => this.expression(allowsComma));
    this.expectAfterLines(':');
    const whenFalse = this.nested(() => this.expression(allowsComma));
    return { type: 'branches', conditions: [condition], bodies: [[whenTrue], [whenFalse]] };
  }

  private binary(minimum: number, allowsComma: boolean): Node {
    let left = this.unary();
    for (;;) {
      const start = this.at;
      const operator = this.takeAfterSpace(BINARY_OPERATOR)?.toLowerCase().replace(ANY_DASH, '-');
      const precedence = operator ? (PRECEDENCE.get(operator) ?? 3) : 0;
      if (!operator || precedence < minimum || (operator === ',' && !allowsComma)) {
        this.at = start;
        return left;
      }
      const right = this.binary(precedence + 1, allowsComma);
      if (operator !== ',') left = operation(operator, left, right);
      else if (left.type === 'list') left.items.push(right);
      else left = { type: 'list', items: [left, right] };
    }
  }

  private unary(): Node {
    return this.nested(() => {
      this.skipLines();
      const operator = this.take(UNARY_OPERATOR);
      if (operator)
        return operator === ',' ? { type: 'list', items: [this.unary()] } : operation(operator, this.unary());
      if (this.next === '[') return this.typeOrCast();
      const value = this.withMembers(this.primary(), true);
      return this.takeAfterSpace(INCREMENT) ? operation('++', value) : value;
    });
  }

  private typeOrCast(): Node {
    const name = this.takeBalanced('[', ']').trim();
    if (this.peek(MEMBER_OPERATOR)) return this.withMembers({ type: 'typeName', name }, true);
    this.skipSpace();
    return this.peek(CAST_OPERAND) ? { type: 'cast', name, operand: this.unary() } : { type: 'typeName', name };
  }

  protected primary(): Node {
    const opening = this.take(/[$@]?\(/y);
    if (opening) return { type: 'group', body: this.statementsUntil(')'), isList: opening === '@(' };
    if (this.take('@{')) return this.restOfTable();
    if (this.next === '{') return this.scriptBlock();
    if (this.peek(STRING_START)) return this.quotedString();
    return this.next === '$' ? this.variable() : plainText(this.expect(NUMBER), 'number');
  }

  /** Adds the properties, method calls and indexes that directly follow a value. */
  protected withMembers(value: Node, inExpression: boolean): Node {
    for (let target = value; ; ) {
      this.take(COMMENT_BEFORE_MEMBER);
      if (this.take(/\??\[/y)) {
        target = operation('[', target, this.expression());
        this.expectAfterLines(']');
      } else if (this.take(MEMBER_OPERATOR) || (inExpression && this.take(MEMBER_OPERATOR_AT_LINE_END))) {
        const name = this.nameOrValue();
        target = { type: 'member', target, name, args: this.methodArguments() };
      } else return target;
    }
  }

  private nameOrValue(): Node {
    const name = this.take(NAME);
    return name ? plainText(name) : this.primary();
  }

  private methodArguments(): Node[] | undefined {
    if (this.next === '{') return [this.scriptBlock()];
    return this.take('(') ? this.restOfCommaList(() => this.expression(false)) : undefined;
  }

  private restOfCommaList<Item>(parseItem: () => Item): Item[] {
    const items: Item[] = [];
    if (this.takeAfterLines(')')) return items;
    do items.push(parseItem());
    while (this.takeAfterLines(','));
    this.expectAfterLines(')');
    return items;
  }

  private restOfTable(): Node {
    const entries: [Node, Node][] = [];
    for (;;) {
      do this.skipLines();
      while (this.take(';'));
      if (this.take('}')) return { type: 'table', entries };
      const key = this.peek(NAME) ? this.nameOrValue() : this.unary();
      this.expectAfterLines('=');
      entries.push([key, this.statement()]);
    }
  }

  protected scriptBlock(): ScriptBlock {
    this.expectAfterLines('{');
    const start = this.at;
    const parameters = this.parameterBlock();
    const body = this.statementsUntil('}');
    return { type: 'block', parameters, body, source: this.source.slice(start, this.at - 1) };
  }

  /** The `param(...)` at the start of a script or a script block, if there is one. */
  protected parameterBlock(): DeclaredParameter[] {
    const start = this.at;
    this.attributes();
    if (this.take(/param\s*\(/iy)) return this.restOfParameters();
    this.at = start;
    return [];
  }

  protected restOfParameters(): DeclaredParameter[] {
    return this.restOfCommaList(() => {
      const attributes = this.attributes();
      const isSwitch = attributes.some((name) => name.toLowerCase() === 'switch');
      const takesRest = attributes.some((name) => /ValueFromRemainingArguments(?!\s*=\s*\$false)/i.test(name));
      const name = this.expect(VARIABLE).slice(1);
      return { name, isSwitch, takesRest, initial: this.takeAfterLines('=') ? this.expression(false) : undefined };
    });
  }

  private attributes(): string[] {
    const names: string[] = [];
    for (this.skipLines(); this.next === '['; this.skipLines()) names.push(this.takeBalanced('[', ']'));
    return names;
  }
}

// What the names in a script stand for, as far as that can be told without running it.
import type { AnyNode, Identifier } from "acorn";
import { fullAncestor } from "acorn-walk";

type Binding = {
  /** What a `const`, `let` or `var` starts as. */
  value?: AnyNode;
  /** For a parameter: the function, and its place in the list. */
  parameter?: { of: AnyNode; index: number; fallback?: AnyNode };
  /** Whether it, or a property of it, is assigned to later. */
  isChanged?: boolean;
  /** The argument lists that it is called with, until it is used in any other way. */
  calls: AnyNode[][] | undefined;
};

const SCOPES = /Function|^(Program|BlockStatement|For(In|Of)?Statement|CatchClause|SwitchStatement)$/;

export class Bindings {
  private readonly scopes = new Map<AnyNode, Map<string, Binding>>();
  private readonly uses = new Map<AnyNode, Binding>();
  private readonly functions = new Map<AnyNode, Binding>();

  constructor(program: AnyNode) {
    fullAncestor(program, (node, _state, ancestors) => this.declare(node as AnyNode, ancestors as AnyNode[]));
    fullAncestor(program, (node, _state, ancestors) => this.use(node as AnyNode, ancestors as AnyNode[]));
  }

  /** Whether the expression is that global, under its own name or another. */
  isGlobal(node: AnyNode, name: string): boolean {
    if (node.type !== "Identifier") return false;
    const binding = this.uses.get(node);
    if (!binding) return node.name === name;
    return binding.value?.type === "Identifier" && binding.value.name === name && !this.uses.has(binding.value);
  }

  /** The expressions that a name can hold, if they are known. An argument that is left out is `undefined`. */
  valuesOf(name: Identifier): (AnyNode | undefined)[] | undefined {
    const { value, parameter, isChanged } = this.uses.get(name) ?? {};
    if (isChanged || !parameter) return value && !isChanged ? [value] : undefined;
    const calls = this.functions.get(parameter.of)?.calls;
    if (calls?.some((list) => list.some((argument) => argument.type === "SpreadElement"))) return undefined;
    return calls?.map((list) => list[parameter.index] ?? parameter.fallback);
  }

  private declare(node: AnyNode, ancestors: AnyNode[]): void {
    if (node.type !== "Identifier") return;
    // The walk goes up through any destructuring to whatever declares the name.
    let depth = ancestors.length - 2;
    while (/Pattern$|^RestElement$/.test(ancestors[depth]?.type ?? "")) depth--;
    const [owner, target] = [ancestors[depth], ancestors[depth + 1]];
    const binding: Binding = { calls: [] };
    if (!owner || !target || (target.type === "AssignmentPattern" && target.right === node)) return;
    if (owner.type === "VariableDeclarator" && owner.id === target) {
      if (target === node && owner.init) this.functions.set(owner.init, Object.assign(binding, { value: owner.init }));
    } else if ("params" in owner && owner.id === node) {
      this.functions.set(owner, binding);
      depth--;
    } else if ("params" in owner && (owner.params as AnyNode[]).includes(target)) {
      const fallback = target.type === "AssignmentPattern" && target.left === node ? target.right : undefined;
      const index = (owner.params as AnyNode[]).indexOf(target);
      if (target === node || fallback) binding.parameter = { of: owner, index, fallback };
    } else return;
    const scope = ancestors.slice(0, depth + 1).findLast((ancestor) => SCOPES.test(ancestor.type)) as AnyNode;
    this.scopes.getOrInsertComputed(scope, () => new Map()).set(node.name, binding);
    this.uses.set(node, binding);
  }

  private use(node: AnyNode, ancestors: AnyNode[]): void {
    if (node.type !== "Identifier" || this.uses.has(node)) return;
    const scope = ancestors.findLast((ancestor) => this.scopes.get(ancestor)?.has(node.name));
    const binding = scope && this.scopes.get(scope)?.get(node.name);
    if (!binding) return;
    this.uses.set(node, binding);
    let depth = ancestors.length - 2;
    const parent = ancestors[depth];
    if (parent?.type === "CallExpression" && parent.callee === node) binding.calls?.push(parent.arguments);
    else binding.calls = undefined;
    while (ancestors[depth]?.type === "MemberExpression") depth--;
    binding.isChanged ||= changes(ancestors[depth], ancestors[depth + 1]);
  }
}

function changes(node: AnyNode | undefined, operand: AnyNode | undefined): boolean {
  if (node?.type === "AssignmentExpression") return node.left === operand;
  // As in Object.assign(options, …).
  return node?.type === "CallExpression" && node.callee.type === "MemberExpression" && node.arguments[0] === operand;
}

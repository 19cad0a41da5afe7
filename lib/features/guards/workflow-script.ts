// Finds the agent() calls of a Workflow script that can run with no model. The script is parsed and never run.

import { type AnyNode, type CallExpression, type ObjectExpression, parse } from "acorn";
import { full } from "acorn-walk";
import { namesModel } from "../../clients/claude/agents.ts";
import { unlessItFails } from "../../core/errors.ts";
import { Bindings } from "./bindings.ts";

export type UnroutedCall = { line: number; agentType?: string };

/** What an option can be: a string, nothing, or something that is known only when the script runs. */
type ScriptValue = string | undefined | typeof UNKNOWN | typeof UNSET;

const UNKNOWN = Symbol("unknown");
/** Not in the object at all. Unlike `undefined`, it leaves an earlier value standing when it is spread. */
const UNSET = Symbol("unset");
const SYNTAX = {
  ecmaVersion: "latest",
  sourceType: "module",
  allowReturnOutsideFunction: true,
  locations: true,
} as const;
const DEEPEST_PATH = 8;
const CALLING_METHODS = ["map", "flatMap", "forEach", "from", "then"];

/** A model that is known only at run time passes. So does a syntax error, which the client itself reports. */
export function callsWithoutModel(script: string): UnroutedCall[] {
  const program = unlessItFails(() => parse(script, SYNTAX));
  if (!program) return [];
  const bindings = new Bindings(program);
  const reader = new OptionReader(bindings);
  const unrouted: UnroutedCall[] = [];
  full(program, (node) => {
    const call = node as AnyNode;
    if (call.type !== "CallExpression") return;
    for (const callback of callbacksOf(call, bindings)) {
      if (bindings.isGlobal(callback, "agent")) unrouted.push({ line: lineOf(callback) });
    }
    if (!bindings.isGlobal(call.callee, "agent")) return;
    const models = reader.optionOfCall(call, "model");
    if (models.every((model) => model === UNKNOWN || (typeof model === "string" && namesModel(model)))) return;
    for (const type of reader.optionOfCall(call, "agentType")) {
      if (type !== UNKNOWN)
        unrouted.push({ line: lineOf(call), agentType: typeof type === "string" ? type : undefined });
    }
  });
  return unrouted;
}

/** The arguments that an array, a promise or a pipeline goes on to call with its own values, and so with no options. */
function callbacksOf({ callee, arguments: given }: CallExpression, bindings: Bindings): AnyNode[] {
  const method = callee.type === "MemberExpression" ? propertyName(callee.property, callee.computed) : undefined;
  return CALLING_METHODS.includes(method ?? "") || bindings.isGlobal(callee, "pipeline") ? given : [];
}

function lineOf(node: AnyNode): number {
  return node.loc?.start.line ?? 0;
}

class OptionReader {
  private readonly answers = new Map<AnyNode, Map<string, ScriptValue[]>>();

  constructor(private readonly bindings: Bindings) {}

  optionOfCall(call: CallExpression, name: string): ScriptValue[] {
    if (call.arguments.slice(0, 2).some((argument) => argument.type === "SpreadElement")) return [UNKNOWN];
    return call.arguments[1] ? this.read(call.arguments[1], [name]) : [UNSET];
  }

  /** Every value that the expression can have, or can have at that path of properties. */
  private read(node: AnyNode, path: string[]): ScriptValue[] {
    const known = this.answers.getOrInsertComputed(node, () => new Map());
    const key = path.join(".");
    if (!known.has(key)) {
      // This placeholder stops the recursion when a definition refers to itself.
      known.set(key, [UNKNOWN]);
      if (path.length <= DEEPEST_PATH) known.set(key, [...new Set(this.evaluate(node, path))]);
    }
    return known.get(key) ?? [];
  }

  private evaluate(node: AnyNode, path: string[]): ScriptValue[] {
    const nothing: ScriptValue = path.length > 0 ? UNSET : undefined;
    switch (node.type) {
      case "Literal":
        return [path.length === 0 && typeof node.value === "string" ? node.value : nothing];
      case "TemplateLiteral":
        return [node.expressions.length > 0 || path.length > 0 ? UNKNOWN : (node.quasis[0]?.value.cooked ?? "")];
      case "Identifier":
        if (this.bindings.isGlobal(node, "undefined")) return [nothing];
        return (
          this.bindings.valuesOf(node)?.flatMap((value) => (value ? this.read(value, path) : [nothing])) ?? [UNKNOWN]
        );
      case "ConditionalExpression":
        return [...this.read(node.consequent, path), ...this.read(node.alternate, path)];
      case "LogicalExpression": {
        if (node.operator === "&&") return [nothing, ...this.read(node.right, path)];
        const left = this.read(node.left, path);
        return path.length > 0 ? left : left.flatMap((value) => (value ? [value] : this.read(node.right, [])));
      }
      case "MemberExpression": {
        const name = propertyName(node.property, node.computed);
        if (name === undefined) return [UNKNOWN];
        const values = this.read(node.object, [name, ...path]);
        return values.map((value) => (value === UNSET ? nothing : value));
      }
      case "ObjectExpression":
        return path.length > 0 ? this.property(node, path) : [UNKNOWN];
      default:
        return [UNKNOWN];
    }
  }

  // A later property or spread replaces an earlier one.
  private property(object: ObjectExpression, path: string[]): ScriptValue[] {
    let values: ScriptValue[] = [UNSET];
    for (const entry of object.properties) {
      if (entry.type === "SpreadElement") {
        const spread = this.read(entry.argument, path);
        values = [...new Set(spread.flatMap((value): ScriptValue[] => (value === UNSET ? values : [value])))];
        continue;
      }
      const name = propertyName(entry.key, entry.computed);
      if (name === undefined) values = [UNKNOWN];
      else if (name === path[0]) values = this.read(entry.value, path.slice(1));
    }
    return values;
  }
}

function propertyName(key: AnyNode, isComputed: boolean): string | undefined {
  if (key.type === "Literal") return String(key.value);
  return key.type === "Identifier" && !isComputed ? key.name : undefined;
}

export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** The sum of one field. An item that lacks it counts as 0. */
export function sumBy<Field extends string>(items: Partial<Record<Field, number>>[], field: Field): number {
  return sum(items.map((item) => item[field] ?? 0));
}

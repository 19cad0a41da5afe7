/** Text that is already HTML. Only `html` makes it, so anything else that reaches a page is escaped. */
export type Markup = { readonly markup: string };

export type Content = Markup | string | number | false | undefined | readonly Content[];

/** A template whose values are escaped, for element content and for quoted attributes. */
export function html(literals: TemplateStringsArray, ...values: Content[]): Markup {
  return { markup: literals.map((literal, index) => literal + render(values[index])).join("") };
}

function render(content: Content): string {
  if (content === false || content === undefined) return "";
  if (typeof content !== "object") return Bun.escapeHTML(content);
  return "markup" in content ? content.markup : content.map(render).join("");
}

import { closest, distance } from "fastest-levenshtein";

/** The word that `typed` is probably a typo of. Two swapped letters count as two edits. */
export function nearestWord(typed: string, words: string[]): string | undefined {
  if (words.length === 0) return undefined;
  const word = typed.toLowerCase();
  const letters = (text: string): string => [...text].sort().join("");
  const best = words.find((one) => letters(one) === letters(word)) ?? closest(word, words);
  const allowed = letters(best) === letters(word) || word.length > 4 ? 2 : 1;
  return distance(word, best) <= allowed ? best : undefined;
}

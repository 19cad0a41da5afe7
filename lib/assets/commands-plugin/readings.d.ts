// overkit imports this module as text, for Claude Code to run.
declare const text: string;
export default text;

// What was asked, answered and changed in a session of either client.

export type Conversation = {
  /** The user's first request, then their latest ones. */
  requests: string[];
  lastAnswer?: string;
  /** The client's own summary, from the last compaction. */
  summary?: string;
  openTasks: string[];
  /** Most recently edited last. */
  files: string[];
};

const KEPT_REQUESTS = 30;

export function addRequest({ requests }: Conversation, request: string | undefined): void {
  if (request && requests.push(request) > KEPT_REQUESTS) requests.splice(1, 1);
}

export function addFile(conversation: Conversation, path: string): void {
  conversation.files = [...conversation.files.filter((other) => other !== path), path];
}

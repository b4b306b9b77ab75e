// The part of pi's extension API that is used here, as 0.74 and 1.x both have it. Declaring it keeps pi out of the
// package's dependencies.

export type Content = { type: 'text'; text: string } | { type: 'image'; data: string; mimeType: string };

export interface Widget {
  /** pi crashes on a line that is wider than `width`. */
  render(width: number): string[];
  invalidate(): void;
}

export interface PiContext {
  hasUI: boolean;
  cwd: string;
  ui: {
    select(title: string, options: string[], dialog?: { signal?: AbortSignal }): Promise<string | undefined>;
    confirm(title: string, message: string): Promise<boolean>;
    notify(message: string, type?: 'info' | 'warning' | 'error'): void;
    setStatus(key: string, text: string | undefined): void;
    setWidget(key: string, content: (() => Widget) | undefined): void;
  };
}

export interface PiTool {
  name: string;
  label: string;
  description: string;
  promptGuidelines?: string[];
  parameters: object;
  execute(
    callId: string,
    input: Record<string, unknown>,
    signal: AbortSignal | undefined,
    onUpdate: unknown,
    context: PiContext,
  ): Promise<{ content: Content[]; details: object }>;
}

export interface PiCommand {
  description: string;
  getArgumentCompletions(prefix: string): { value: string; label: string; description: string }[] | null;
  handler(typed: string, context: PiContext): Promise<void>;
}

export interface Pi {
  on(event: 'session_start' | 'session_shutdown', handler: (event: unknown, context: PiContext) => unknown): void;
  registerTool(tool: PiTool): void;
  registerCommand(name: string, command: PiCommand): void;
  sendMessage(
    message: { customType: string; content: string; display: boolean },
    options: { deliverAs: 'followUp'; triggerTurn: boolean },
  ): void;
}

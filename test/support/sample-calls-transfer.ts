/** A valid input for each operation of core/operations/transfer.ts that an agent can reach. */
export const transferSampleCalls = {
  export_chat: ({ chat }: any) => ({ chat, format: 'md' }),
  stats: ({ chat }: any) => ({ chat }),
  // Fails with `not_configured` unless config.json has speech.synthesis: see test/support/speech-server.ts.
  send_voice_note: ({ chat }: any) => ({ to: chat, text: 'On my way' }),
};

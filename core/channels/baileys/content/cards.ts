import type { proto } from '@whiskeysockets/baileys';
import { lines, millisecondsOf, numberOf, type Reader } from './reading.ts';

const VCARD_PHONE = /^(?:[\w-]+\.)?TEL[^:\r\n]*:(.+)$/gim;

function describeContact({ displayName, vcard }: proto.Message.IContactMessage): string {
  const phones = [...(vcard ?? '').matchAll(VCARD_PHONE)].map((match) => match[1]?.trim());
  return [displayName, phones.join(', ')].filter(Boolean).join(': ');
}

export const readContacts: Reader = ({ contactMessage, contactsArrayMessage }) => {
  const cards = contactMessage ? [contactMessage] : contactsArrayMessage?.contacts;
  return cards ? { type: 'contact', text: lines(...cards.map(describeContact)) } : undefined;
};

export const readLocation: Reader = ({ locationMessage: place, liveLocationMessage: live }) => {
  const point = place ?? live;
  if (!point) return undefined;
  const latitude = point.degreesLatitude ?? 0;
  const longitude = point.degreesLongitude ?? 0;
  return {
    type: 'location',
    text: lines(place?.name, place?.address, place?.comment, live?.caption) || `${latitude}, ${longitude}`,
    details: { latitude, longitude, ...(live && { live: true }) },
  };
};

export const readPoll: Reader = (content) => {
  const results = content.pollResultSnapshotMessage ?? content.pollResultSnapshotMessageV3;
  if (results) {
    const tally = (results.pollVotes ?? []).map((vote) => `${vote.optionName}: ${numberOf(vote.optionVoteCount)}`);
    return { type: 'poll', text: lines(results.name, ...tally) };
  }
  const poll =
    content.pollCreationMessage ??
    content.pollCreationMessageV2 ??
    content.pollCreationMessageV3 ??
    content.pollCreationMessageV5;
  if (!poll) return undefined;
  return {
    type: 'poll',
    text: poll.name ?? '',
    pollOptions: (poll.options ?? []).map((option) => option.optionName ?? ''),
  };
};

/** Times are part of the text, as that is all that an edit replaces. */
function moment(label: string, milliseconds: number): string | undefined {
  const time = milliseconds && new Date(milliseconds).toJSON();
  return time ? `${label} ${time.replace(/\.\d+Z$/, 'Z')}` : undefined;
}

export const readEvent: Reader = ({ eventMessage: event, scheduledCallCreationMessage: call }) => {
  if (call) return { type: 'event', text: lines(call.title, moment('Call at', numberOf(call.scheduledTimestampMs))) };
  if (!event) return undefined;
  const { name, description, location, joinLink, isCanceled, startTime, endTime } = event;
  const when = lines(moment('Starts', millisecondsOf(startTime)), moment('Ends', millisecondsOf(endTime)));
  return {
    type: 'event',
    text: lines(isCanceled && 'Cancelled:', name, description, when, location?.name, location?.address, joinLink),
  };
};

export const readInvite: Reader = (content) => {
  const group = content.groupInviteMessage;
  if (group) return { type: 'text', text: lines(`Invitation to the group "${group.groupName ?? ''}"`, group.caption) };
  const channel = content.newsletterAdminInviteMessage ?? content.newsletterFollowerInviteMessageV2;
  if (!channel) return undefined;
  return { type: 'text', text: lines(`Invitation to the channel "${channel.newsletterName ?? ''}"`, channel.caption) };
};

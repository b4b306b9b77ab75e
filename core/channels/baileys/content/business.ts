import type { proto } from '@whiskeysockets/baileys';
import { readMedia } from './media.ts';
import { lines, numberOf, type Reader, type Reading } from './reading.ts';

type Text = string | null | undefined;

function button(label: Text, target?: Text): string | undefined {
  return label ? `[${label}]${target ? ` ${target}` : ''}` : undefined;
}

function interactive(header: Parameters<typeof readMedia>[0] | null | undefined, ...parts: Text[]): Reading {
  return { type: 'interactive', text: lines(...parts), media: header ? readMedia(header)?.media : undefined };
}

function price(thousandths: Parameters<typeof numberOf>[0], currency: Text): string | undefined {
  return currency ? `${numberOf(thousandths) / 1000} ${currency}` : undefined;
}

function flowButton({
  name,
  buttonParamsJson,
}: proto.Message.InteractiveMessage.NativeFlowMessage.INativeFlowButton): Text {
  try {
    const fields = JSON.parse(buttonParamsJson ?? '') as Record<string, Text>;
    return button(
      fields.display_text ?? fields.title ?? fields.flow_cta ?? name,
      fields.url ?? fields.copy_code ?? fields.phone_number,
    );
  } catch {
    return button(name);
  }
}

function readFlow({
  header,
  body,
  footer,
  nativeFlowMessage,
  carouselMessage,
}: proto.Message.IInteractiveMessage): Reading {
  const buttons = (nativeFlowMessage?.buttons ?? []).map(flowButton);
  const cards = (carouselMessage?.cards ?? []).map((card) => readFlow(card).text);
  return interactive(header, header?.title, header?.subtitle, body?.text, footer?.text, ...buttons, ...cards);
}

function readTemplate(template: proto.Message.ITemplateMessage): Reading | undefined {
  if (template.interactiveMessageTemplate) return readFlow(template.interactiveMessageTemplate);
  const filled = template.hydratedTemplate ?? template.hydratedFourRowTemplate;
  if (!filled) return undefined;
  const buttons = (filled.hydratedButtons ?? []).map(({ quickReplyButton: reply, urlButton: link, callButton: call }) =>
    button((reply ?? link ?? call)?.displayText, link?.url ?? call?.phoneNumber),
  );
  return interactive(
    filled,
    filled.hydratedTitleText,
    filled.hydratedContentText,
    filled.hydratedFooterText,
    ...buttons,
  );
}

export const readInteractive: Reader = (content) => {
  const { buttonsMessage: buttons, listMessage: list } = content;
  const template = content.templateMessage ?? content.highlyStructuredMessage?.hydratedHsm;
  if (template) return readTemplate(template);
  if (content.interactiveMessage) return readFlow(content.interactiveMessage);
  if (buttons) {
    const labels = (buttons.buttons ?? []).map((each) => button(each.buttonText?.displayText));
    return interactive(buttons, buttons.text, buttons.contentText, buttons.footerText, ...labels);
  }
  if (!list) return undefined;
  const rows = (list.sections ?? [])
    .flatMap((section) => section.rows ?? [])
    .map((row) => button(row.title, row.description));
  return interactive(undefined, list.title, list.description, list.footerText, ...rows);
};

/** A tap on a button or a list row reads as the text that was tapped. */
export const readChoice: Reader = (content) => {
  const text =
    content.buttonsResponseMessage?.selectedDisplayText ??
    content.templateButtonReplyMessage?.selectedDisplayText ??
    content.listResponseMessage?.title ??
    content.interactiveResponseMessage?.body?.text;
  return text ? { type: 'text', text } : undefined;
};

export const readCommerce: Reader = ({
  productMessage: offer,
  orderMessage: order,
  requestPaymentMessage: request,
}) => {
  if (offer) {
    const { title, description, priceAmount1000, currencyCode, url, productImage } = offer.product ?? {};
    return interactive(
      { imageMessage: productImage },
      title,
      description,
      price(priceAmount1000, currencyCode),
      url,
      offer.body,
    );
  }
  if (order) {
    const total = price(order.totalAmount1000, order.totalCurrencyCode);
    return interactive(undefined, `Order of ${order.itemCount ?? 0} items`, order.orderTitle, order.message, total);
  }
  if (!request) return undefined;
  const amount = price(request.amount1000, request.currencyCodeIso4217);
  return interactive(undefined, 'Payment request', amount, request.noteMessage?.extendedTextMessage?.text);
};

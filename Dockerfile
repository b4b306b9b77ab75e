# This image has not been built or run by the project. See docs/http.md.
FROM node:24-slim AS build
WORKDIR /app
COPY . .
RUN npm ci --omit=dev --ignore-scripts && npm run build

FROM node:24-slim
COPY --from=build /app/package.json /app/LICENSE /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/cli.js /usr/local/bin/whatsapp-mcp && install -d -o node -g node -m 700 /data
USER node
ENV WHATSAPP_MCP_DATA_DIR=/data WHATSAPP_MCP_HOST=0.0.0.0
VOLUME /data
EXPOSE 8750
ENTRYPOINT ["whatsapp-mcp"]
CMD ["serve", "--http"]

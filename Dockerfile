# It serves ImmunoOrg, as OpenEnv's tools and Hugging Face Spaces expect. Arguments run any other command.
FROM golang:1.27 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /thymus ./cmd/thymus

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /thymus /bin/thymus
USER 65532:65532
EXPOSE 8000
ENTRYPOINT ["/bin/thymus"]
CMD ["serve", "--addr", "0.0.0.0:8000"]

# The compiler runs on the builder's own platform, so no other needs emulation.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /pabal \
    -ldflags "-s -w -X github.com/pabal-dev/pabal/internal/version.stamp=$VERSION" ./cmd/pabal

# Time zones are embedded in the program, so it needs only the CA roots.
FROM scratch
ARG VERSION
LABEL org.opencontainers.image.title=Pabal org.opencontainers.image.version=$VERSION
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /pabal /pabal
USER 65532:65532
EXPOSE 8080 8081 8082 8443
ENTRYPOINT ["/pabal"]
CMD ["operator"]

#!/usr/bin/env bats
# A cluster that demands TLS and a client's certificate.
load helpers

@test "large values pass through TLS, whether options or a site file ask for it" {
    head -c 5000000 /dev/urandom >"$WORK/value"
    cp "$WORK/value" "$ROW/cf:a"
    timeout 60 "$CELLFS" mount hbase:// "$OTHER" -o "site=$CLUSTER_DIR/conf/hbase-site.xml"
    cmp "$WORK/value" "$OTHER_ROW/cf:a"
}

@test "a mount that lacks something is told which option gives it" {
    local certificate=cert=$CLUSTER_DIR/client.pem
    refused "option tls" "$CELLFS_CLUSTER"
    refused "cert=" "$CELLFS_CLUSTER" -o "ca=$CLUSTER_DIR/ca.pem"
    refused "ca=" "$CELLFS_CLUSTER" -o "tls,$certificate"
    refused "key= needs the certificate's key" "$CELLFS_CLUSTER" -o "cert=$CLUSTER_DIR/client.crt"
    refused "mismatch" "hbase+rpc://127.0.0.1:$((CLUSTER_PORT + 3))" -o "ca=$CLUSTER_DIR/ca.pem,$certificate"
}

#!/bin/sh
# Copies backups between /backup and the bucket:  bucket.sh upload|download. It deletes nothing.
set -eu
export HOME=/tmp RCLONE_CONFIG=/tmp/rclone.conf RCLONE_CONFIG_S3_TYPE=s3 RCLONE_CONFIG_S3_PROVIDER=Other
export RCLONE_CONFIG_S3_NO_CHECK_BUCKET=true RCLONE_RETRIES=2 RCLONE_LOW_LEVEL_RETRIES=3
[ ! -s /etc/s3-ca/ca.crt ] || export SSL_CERT_FILE=/etc/s3-ca/ca.crt
: >"$RCLONE_CONFIG"

if [ "$1" = upload ]; then
  exec rclone copy --verbose --checksum --include '[ns]b-*.backup' /backup "s3:$S3_FOLDER"
elif [ -n "${RESTORE:-}" ] && [ ! -e "/backup/$RESTORE" ]; then
  echo "$RESTORE" >/tmp/wanted
  exec rclone copy --verbose --files-from /tmp/wanted "s3:$S3_FOLDER" /backup
fi

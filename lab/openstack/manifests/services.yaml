# What Neutron needs around it, each as small as it can be. Their passwords are in the Secrets that the lab makes.
apiVersion: v1
kind: ConfigMap
metadata: {name: services, namespace: openstack}
data:
  mariadb.sh: |
    options="--no-defaults --datadir=/data/db --skip-name-resolve --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=2"
    if [ ! -d /data/db ]; then
      rm -rf /data/new
      mariadb-install-db $options --datadir=/data/new --skip-test-db --auth-root-authentication-method=normal
      mv /data/new /data/db
    fi
    cat >/tmp/init.sql <<END
    SET NAMES utf8mb4;
    CREATE DATABASE IF NOT EXISTS keystone CHARACTER SET utf8;
    CREATE DATABASE IF NOT EXISTS neutron CHARACTER SET utf8;
    GRANT ALL ON keystone.* TO keystone IDENTIFIED BY '$KEYSTONE_PASSWORD';
    GRANT ALL ON neutron.* TO neutron IDENTIFIED BY '$NEUTRON_PASSWORD' REQUIRE X509;
    END
    exec mariadbd $options --socket=/tmp/sock --init-file=/tmp/init.sql '--bind-address=*' \
      --ssl-ca=/tls/ca.crt --ssl-cert=/tls/tls.crt --ssl-key=/tls/tls.key
  keystone.sh: |
    url=http://keystone.openstack.svc:5000/v3
    until keystone-manage db_sync; do sleep 1; done
    OS_BOOTSTRAP_PASSWORD=$OS_PASSWORD keystone-manage bootstrap --bootstrap-region-id RegionOne \
      --bootstrap-public-url $url --bootstrap-internal-url $url
    # uWSGI closes each connection after one answer. A client that is not told so sends its next request into it.
    exec uwsgi --http '[::]:5000' --add-header 'Connection: close' \
      --module keystone.wsgi.api --master --threads 2 --need-app --lazy-apps
  keystone.conf: |
    [DEFAULT]
    use_stderr = true
    [identity]
    password_hash_rounds = 4
    [fernet_tokens]
    key_repository = /keys
    [fernet_receipts]
    key_repository = /keys
    [credential]
    key_repository = /keys
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: mariadb, namespace: openstack}
spec:
  selector: {matchLabels: {app: mariadb}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  template:
    metadata: {labels: {app: mariadb}}
    spec:
      enableServiceLinks: false
      securityContext: {runAsUser: 42424, runAsGroup: 42424, fsGroup: 42424}
      containers:
        - name: mariadb
          image: localhost/openstack-services:lab
          command: [sh, -e, /services/mariadb.sh]
          env:
            - {name: KEYSTONE_PASSWORD, valueFrom: {secretKeyRef: {name: keystone, key: database}}}
            - {name: NEUTRON_PASSWORD, valueFrom: {secretKeyRef: {name: neutron-database, key: password}}}
          readinessProbe: {exec: {command: [mariadb, -S, /tmp/sock, -uroot, -e, USE neutron]}, timeoutSeconds: 5}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: services, mountPath: /services}
            - {name: tls, mountPath: /tls}
      volumes:
        - {name: services, configMap: {name: services}}
        - {name: tls, secret: {secretName: mariadb-tls}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: memcached, namespace: openstack}
spec:
  selector: {matchLabels: {app: memcached}}
  template:
    metadata: {labels: {app: memcached}}
    spec:
      securityContext: {runAsUser: 42424}
      containers:
        - {name: memcached, image: "localhost/openstack-services:lab", command: [memcached, -m, "32", -t, "1"]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: keystone, namespace: openstack}
spec:
  selector: {matchLabels: {app: keystone}}
  template:
    metadata: {labels: {app: keystone}}
    spec:
      enableServiceLinks: false
      securityContext: {runAsUser: 42424, runAsGroup: 42424}
      containers:
        - name: keystone
          image: localhost/openstack-services:lab
          command: [sh, -e, /etc/keystone/keystone.sh]
          env:
            - {name: PASSWORD, valueFrom: {secretKeyRef: {name: keystone, key: database}}}
            - {name: OS_DATABASE__CONNECTION, value: "mysql+pymysql://keystone:$(PASSWORD)@mariadb/keystone"}
            # For the client, which runs here too.
            - {name: HOME, value: /tmp}
            - {name: OS_AUTH_URL, value: "http://keystone.openstack.svc:5000/v3"}
            - {name: OS_USERNAME, value: admin}
            - {name: OS_PASSWORD, valueFrom: {secretKeyRef: {name: keystone, key: admin}}}
            - {name: OS_PROJECT_NAME, value: admin}
            - {name: OS_USER_DOMAIN_ID, value: default}
            - {name: OS_PROJECT_DOMAIN_ID, value: default}
          readinessProbe: {tcpSocket: {port: 5000}, periodSeconds: 2}
          volumeMounts:
            - {name: services, mountPath: /etc/keystone}
            - {name: keys, mountPath: /keys}
      volumes:
        - {name: services, configMap: {name: services}}
        - {name: keys, secret: {secretName: keystone, items: [{key: fernet, path: "0"}]}}
---
apiVersion: v1
kind: Service
metadata: {name: mariadb, namespace: openstack}
spec: {selector: {app: mariadb}, ports: [{port: 3306}], publishNotReadyAddresses: true}
---
apiVersion: v1
kind: Service
metadata: {name: memcached, namespace: openstack}
spec: {selector: {app: memcached}, ports: [{port: 11211}]}
---
apiVersion: v1
kind: Service
metadata: {name: keystone, namespace: openstack}
spec: {selector: {app: keystone}, ports: [{port: 5000}]}

#pragma once

#include "operators/kit/kinds.hpp"

namespace ovenbird::operators::neutron {

inline constexpr Resource kNeutrons{"neutron.openstack.c5c3.io/v1alpha1", "neutrons", "Neutron"};
inline constexpr Resource kAgents{"neutron.openstack.c5c3.io/v1alpha1", "neutronmetadataagents",
                                  "NeutronMetadataAgent"};

inline constexpr Resource kAutoscalers{"autoscaling/v2", "horizontalpodautoscalers",
                                       "HorizontalPodAutoscaler"};
inline constexpr Resource kRoutes{"gateway.networking.k8s.io/v1", "httproutes", "HTTPRoute"};
inline constexpr Resource kMariaDbs{"k8s.mariadb.com/v1alpha1", "mariadbs", "MariaDB"};
inline constexpr Resource kSqlDatabases{"k8s.mariadb.com/v1alpha1", "databases", "Database"};
inline constexpr Resource kSqlUsers{"k8s.mariadb.com/v1alpha1", "users", "User"};
inline constexpr Resource kSqlGrants{"k8s.mariadb.com/v1alpha1", "grants", "Grant"};
inline constexpr Resource kBrokers{"rabbitmq.com/v1beta1", "rabbitmqclusters", "RabbitmqCluster"};
inline constexpr Resource kMemcacheds{"memcached.c5c3.io/v1beta1", "memcacheds", "Memcached"};
inline constexpr Resource kClusterStores{"external-secrets.io/v1", "clustersecretstores",
                                         "ClusterSecretStore"};
inline constexpr Resource kStores{"external-secrets.io/v1", "secretstores", "SecretStore"};

}  // namespace ovenbird::operators::neutron

# shellcheck shell=bash disable=SC2034,SC2086,SC2154
# HDFS, YARN and the job history server.

hadoop_daemons=(history nodemanager resourcemanager datanode namenode)
name_node=hdfs://localhost:8020
sharelib=/user/$user/share/lib/lib_20210101000000
daemon_jvm=("$java" "${light_jvm[@]}" -Xmx1g -Dlevel=INFO)

hadoop_tool() { "$java" "${light_jvm[@]}" -cp "$hadoop_cp" "org.apache.hadoop.$1" "${@:2}"; }

# Hadoop's client would otherwise sleep 400 ms as it closes most files.
fs() { hadoop_tool fs.FsShell -Ddfs.client.block.write.locateFollowingBlock.{initial.delay.ms=5,retries=12} "$@"; }

configure_hadoop() {
  local cp="$conf,$home/hadoop/*" queue=yarn.scheduler.capacity
  site "$conf/core-site.xml" fs.defaultFS=$name_node hadoop.tmp.dir="$home/data" fs.trash.interval=1440 \
    "hadoop.proxyuser.$user."{hosts,groups}='*'
  site "$conf/hdfs-site.xml" dfs.replication=1 dfs.namenode.safemode.extension=0 dfs.namenode.http-address=$lo:9870 \
    dfs.datanode.{address=$lo:9866,http.address=$lo:9864,ipc.address=$lo:9867,hostname=localhost}
  site "$conf/yarn-site.xml" yarn.{resourcemanager,nodemanager}.hostname=localhost yarn.application.classpath="$cp" \
    yarn.nodemanager.aux-services{=mapreduce_shuffle,.mapreduce_shuffle.class=org.apache.hadoop.mapred.ShuffleHandler} \
    yarn.nodemanager.{vmem-check-enabled,pmem-check-enabled,disk-health-checker.enable}=false \
    yarn.nodemanager.resource.{memory-mb=16384,cpu-vcores=16} yarn.nodemanager.log-dirs="$home/log/containers" \
    yarn.scheduler.minimum-allocation-mb=128 yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=100 \
    yarn.resourcemanager.connect.retry-interval.ms=1000
  site "$conf/mapred-site.xml" mapreduce.framework.name=yarn mapreduce.application.classpath="$cp" \
    mapreduce.jobhistory.{address=$lo:10020,webapp.address=$lo:19888,admin.address=$lo:10033}
  # "default" may use the whole node. "small" has 4 GB, which launchers that wait for their children could fill.
  site "$conf/capacity-scheduler.xml" $queue.maximum-am-resource-percent=1 $queue.root.queues=default,small \
    $queue.root.default.{capacity=75,user-limit-factor=2} $queue.root.small.{capacity,maximum-capacity}=25
  cp "$here/lib/log4j.properties" "$conf"
}

# spawn_hadoop DAEMON [NAME=VALUE]...
spawn_hadoop() {
  local name=$1 main
  shift
  [ -e "$conf/core-site.xml" ] || die "Hadoop is not set up; run: testbed start hadoop"
  case $name in
    namenode) main=hdfs.server.namenode.NameNode ;;
    datanode) main=hdfs.server.datanode.DataNode ;;
    resourcemanager) main=yarn.server.resourcemanager.ResourceManager ;;
    nodemanager) main=yarn.server.nodemanager.NodeManager ;;
    history) main=mapreduce.v2.hs.JobHistoryServer ;;
  esac
  spawn "$name" "${daemon_jvm[@]}" -cp "$hadoop_cp" "org.apache.hadoop.$main" "${@/#/-D}"
}

# await_hadoop DAEMON waits until it serves, together with its partner if that runs.
await_hadoop() {
  local jmx="http://$lo:9870/jmx?qry=Hadoop:service=NameNode,name"
  case $1 in
    namenode) await namenode listens 8020 ;;&
    datanode) await datanode listens 9866 ;;&
    resourcemanager) await resourcemanager listens 8032 ;;&
    nodemanager) await nodemanager listens 8042 ;;&
    namenode | datanode)
      if alive namenode && alive datanode; then
        await datanode answers "$jmx=FSNamesystemState" '"NumLiveDataNodes" : 1'
        await namenode answers "$jmx=NameNodeInfo" '"Safemode" : ""'
      fi
      ;;
    resourcemanager | nodemanager)
      if alive resourcemanager && alive nodemanager; then
        await nodemanager answers "http://$lo:8088/ws/v1/cluster/nodes?states=RUNNING" '"RUNNING"'
      fi
      ;;
    history) await history answers "http://$lo:19888/ws/v1/history" startedOn ;;
  esac
}

start_hadoop() {
  local name
  install_hadoop
  alive namenode || ! listens 8020 2>/dev/null || die "port 8020 is taken; stop the other Hadoop first"
  configure_hadoop
  [ -d "$home/data/dfs/name" ] || hadoop_tool hdfs.server.namenode.NameNode -format -nonInteractive >/dev/null
  for name in namenode datanode resourcemanager nodemanager; do spawn_hadoop $name; done
  await_hadoop namenode
  if [ ! -e "$home/data/populated" ]; then
    # The history server would create its folder closed to other users, whose jobs then fail.
    fs -mkdir -p /tmp/hadoop-yarn/staging/history "${sharelib%/*}"
    fs -chmod -R 777 /tmp /user
    fs -put -f "$home/share" "$sharelib"
    touch "$home/data/populated"
  fi
  spawn_hadoop history
  for name in resourcemanager history; do await_hadoop $name; done
  echo "Hadoop is up: nameNode=$name_node resourceManager=localhost:8032"
}

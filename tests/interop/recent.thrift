// The methods of HBase 2.6 that HappyBase's copy of the interface lacks.
service Hbase {
  map<binary, bool> getTableNamesWithIsTableEnabled()
  i32 getThriftServerType()
  string getClusterId()
}

<testsuite name="shard-2" tests="2">
  <testcase classname="orders" name="test_total"/>
  <testcase classname="orders" name="test_empty"/>
</testsuite>

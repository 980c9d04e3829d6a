<testsuite name="shard-1" tests="2">
  <testcase classname="cart" name="test_total"/>
  <testcase classname="cart" name="test_empty"/>
</testsuite>

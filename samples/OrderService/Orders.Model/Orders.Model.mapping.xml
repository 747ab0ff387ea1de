<?xml version="1.0" encoding="utf-8"?>
<!-- Each build adds what is new in the code, and keeps your edits. Keep this file under version control. -->
<mapping version="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="Orders.Model.mapping.xsd">
  <class name="Orders.Model.Customer" table="customers" versionColumn="RowVersion">
    <key member="Id" column="Id" type="int64" />
    <field name="Name" column="Name" type="text" required="true" maxLength="80" />
    <list name="Orders" inverse="Customer" />
  </class>
  <class name="Orders.Model.Order" table="orders" versionColumn="RowVersion">
    <key member="Id" column="Id" type="int64" />
    <reference name="Customer" column="CustomerId" target="Orders.Model.Customer" required="true" />
    <field name="Placed" column="Placed" type="date" />
    <field name="Status" column="Status" type="text" converter="text" />
    <field name="Remark" column="Remark" type="text" maxLength="200" />
    <list name="Lines" inverse="Order" />
  </class>
  <class name="Orders.Model.OrderLine" table="order_lines" versionColumn="RowVersion">
    <key member="Order" />
    <key member="Number" column="Number" type="int32" />
    <reference name="Order" column="OrderId" target="Orders.Model.Order" required="true" />
    <reference name="Product" column="ProductId" target="Orders.Model.Product" required="true" />
    <field name="Count" column="Count" type="int32" />
    <field name="Price" column="Price" type="decimal" postgresqlType="decimal(10, 2)" mariadbType="decimal(10, 2)" />
  </class>
  <class name="Orders.Model.Product" table="products" versionColumn="RowVersion">
    <key member="Sku" column="sku" type="text" maxLength="20" />
    <field name="Price" column="price" type="decimal" postgresqlType="decimal(10, 2)" mariadbType="decimal(10, 2)" />
    <field name="Stock" column="stock" type="int32" />
  </class>
</mapping>
